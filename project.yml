title: "Token Path Prediction"
description: >
  Fetch public data sets, train on them and record the scores in `project/metrics`.
  Overrides need the directory: `spacy project run train-funsd-r . --vars.gpu 0`.

vars:
  # A GPU id, or -1 for the CPU.
  gpu: -1
  # "compact", or a file in configs/encoders such as "layoutlm".
  encoder: "compact"
  # Training steps, or 0 for the config's `max_steps`.
  steps: 0

directories: ["corpus", "downloads", "training"]

workflows:
  train-funsd-r: [prepare-forms, fit-funsd-r, evaluate-funsd-r]
  train-cord-r: [prepare-cord-r, fit-cord-r, evaluate-cord-r]
  train-funsd-links: [prepare-funsd, fit-funsd-links, evaluate-funsd-links]
  train-order: [prepare-forms, prepare-cord-r, prepare-order, fit-order, evaluate-order]
  rebuild-bundled:
    [prepare-bundled, fit-forms, bundle-forms, prepare-cord-r, fit-cord-r, evaluate-cord-r, bundle-receipts]
  evaluate-bundled: [prepare-forms, prepare-cord-r, prepare-order, evaluate-forms, evaluate-real-sets]
  train-sroie: [prepare-sroie, fit-sroie]
  train-deepform: [prepare-deepform, fit-deepform]
  reproduce: [prepare-forms, prepare-cord-r, prepare-funsd, prepare-order, experiments]
  benchmark: [prepare-forms, benchmark-cpu]

# Results depend on the package's code, which `deps` cannot track, so every command sets `no_skip`.
# `deps` only names the files that an earlier command must have written.
commands:
  - name: prepare-forms
    help: "Fetch, verify and convert FUNSD-r and ROOR"
    script:
      - "python -m project.fetch funsd-r roor"
      - "python -m project.convert funsd-r roor"
    no_skip: true

  - name: prepare-cord-r
    help: "Fetch, verify and convert CORD-r"
    script:
      - "python -m project.fetch cord-r"
      - "python -m project.convert cord-r"
    no_skip: true

  - name: prepare-funsd
    help: "Fetch, verify and convert the original FUNSD"
    script:
      - "python -m project.fetch funsd"
      - "python -m project.convert funsd"
    no_skip: true

  - name: prepare-order
    help: "Fetch, verify and convert DP-Bench, and generate dev pages"
    script:
      - "python -m project.fetch dp-bench"
      - "python -m project.convert dp-bench generated"
    no_skip: true

  - name: prepare-sroie
    help: "Fetch and verify SROIE, and label it from its known values"
    script:
      - "python -m project.fetch sroie"
      - "python -m project.sroie"
    no_skip: true

  - name: fit-sroie
    help: "Run spacy-tpp train on 400, 100 and 20 receipts, and score the fields"
    script:
      - "python -m project.evaluate_sroie 400 100 20"
    no_skip: true

  - name: prepare-deepform
    help: "Verify and unpack DeepForm; needs TPP_DATA"
    script:
      - "python -m project.fetch deepform"
    no_skip: true

  - name: fit-deepform
    help: "Run annotate and train on 10 and 50 DeepForm documents, and score unseen templates"
    script:
      - "python -m project.deepform 10"
      - "python -m project.deepform 50 --items"
    no_skip: true

  - name: prepare-bundled
    help: "Verify and convert the training data of forms and invoices; needs TPP_DATA and Chromium"
    script:
      - "python -m project.fetch federal-table-pages inv3d-templates invoice-wording german-receipts fillable-forms naf real-tables"
      - "python -m project.convert federal-table-pages inv3d-templates german-receipts fillable-forms naf generated-forms"
    no_skip: true

  - name: fit-forms
    help: "Train entities, links, tables, order and invoice roles on one encoder"
    script:
      - "python -m project.train forms generated-forms training/forms --gpu ${vars.gpu} --steps ${vars.steps}"
    deps:
      - "corpus/federal-table-pages/train.spacy"
      - "corpus/inv3d-templates/train.spacy"
      - "corpus/german-receipts/train.spacy"
      - "corpus/fillable-forms/train.spacy"
      - "corpus/naf/train.spacy"
      - "corpus/generated-forms/dev.spacy"
    no_skip: true

  - name: evaluate-real-sets
    help: "Score forms and invoices on real tables, forms and invoices; needs TPP_DATA and TPP_TOOLS"
    script:
      - "python -m project.evaluate_bundled icdar deepform long-table xfund invoices invoices-scanned invoices-bound invoices-time sroie --split test --output project/metrics/bundled.json"
      - "python -m project.benchmark.tables --split test --output project/metrics/table-peers.json"
    no_skip: true

  - name: evaluate-forms
    help: "Score the bundled forms pipeline on real documents; needs TPP_SAMPLES"
    script:
      - "python -m project.real_forms forms --split all --output project/metrics/real-forms-bundled.json"
      - "python -m spacy evaluate spacy_tpp/bundled/forms corpus/funsd-r/test.spacy --spans-key tpp --output project/metrics/funsd-r-bundled.json"
      - "python -m project.evaluate_order forms --output project/metrics/order-bundled.json"
    no_skip: true

  - name: fit-funsd-r
    help: "Train entities, links and order on FUNSD-r"
    script:
      - "python -m project.train funsd-r funsd-r training/funsd-r --encoder ${vars.encoder} --gpu ${vars.gpu} --steps ${vars.steps}"
    deps:
      - "corpus/funsd-r/train.spacy"
      - "corpus/funsd-r/dev.spacy"
      - "corpus/roor/train.spacy"
    no_skip: true

  - name: evaluate-funsd-r
    help: "Score the trained pipeline on the test split"
    script:
      - "python -m spacy evaluate training/funsd-r/model-best corpus/funsd-r/test.spacy --spans-key tpp --gpu-id ${vars.gpu} --output project/metrics/funsd-r-${vars.encoder}.json"
      - "python -m project.evaluate_words funsd-r training/funsd-r/model-best --output project/metrics/funsd-r-${vars.encoder}-words.json"
    deps:
      - "training/funsd-r/model-best/config.cfg"
    no_skip: true

  - name: fit-cord-r
    help: "Train entities and order on CORD-r"
    script:
      - "python -m project.train receipts cord-r training/cord-r --encoder ${vars.encoder} --gpu ${vars.gpu} --steps ${vars.steps}"
    deps:
      - "corpus/cord-r/train.spacy"
      - "corpus/cord-r/dev.spacy"
    no_skip: true

  - name: evaluate-cord-r
    help: "Score the trained pipeline on the test split"
    script:
      - "python -m spacy evaluate training/cord-r/model-best corpus/cord-r/test.spacy --spans-key tpp --gpu-id ${vars.gpu} --output project/metrics/cord-r-${vars.encoder}.json"
      - "python -m project.evaluate_words cord-r training/cord-r/model-best --output project/metrics/cord-r-${vars.encoder}-words.json"
    deps:
      - "training/cord-r/model-best/config.cfg"
    no_skip: true

  - name: fit-funsd-links
    help: "Train links between the gold entities of FUNSD"
    script:
      - "python -m project.train links funsd training/funsd-links --encoder ${vars.encoder} --gpu ${vars.gpu} --steps ${vars.steps}"
    deps:
      - "corpus/funsd/train.spacy"
      - "corpus/funsd/dev.spacy"
    no_skip: true

  - name: evaluate-funsd-links
    help: "Score the trained pipeline on the test split"
    script:
      - "python -m spacy evaluate training/funsd-links/model-best corpus/funsd/test.spacy --spans-key tpp --gpu-id ${vars.gpu} --output project/metrics/funsd-links-${vars.encoder}.json"
    deps:
      - "training/funsd-links/model-best/config.cfg"
    no_skip: true

  - name: fit-order
    help: "Train reading order on ROOR and generated pages"
    script:
      - "python -m project.train order roor training/order --encoder ${vars.encoder} --gpu ${vars.gpu} --steps ${vars.steps}"
    deps:
      - "corpus/roor/train.spacy"
      - "corpus/roor/dev.spacy"
      - "corpus/generated/dev.spacy"
    no_skip: true

  - name: evaluate-order
    help: "Score the trained pipeline and the baselines on the test splits"
    script:
      - "python -m project.evaluate_order training/order/model-best --output project/metrics/order-${vars.encoder}.json"
    deps:
      - "training/order/model-best/config.cfg"
    no_skip: true

  - name: bundle-forms
    help: "Copy the trained forms and invoices pipelines into the package"
    script:
      - "python -m project.bundle forms training/forms/model-last --calibration corpus/fillable-forms/dev.spacy"
      - "python -m project.bundle invoices training/forms/model-last"
    no_skip: true

  - name: bundle-receipts
    help: "Copy the trained receipts pipeline into the package"
    script:
      - "python -m project.bundle receipts training/cord-r/model-best"
    no_skip: true

  - name: experiments
    help: "Run the paper's comparisons that have no recorded scores"
    script:
      - "python -m project.reproduce --gpu ${vars.gpu}"
    no_skip: true

  - name: benchmark-cpu
    help: "Measure speed and memory on the CPU; needs an idle machine"
    script:
      - "python -m project.benchmark"
    deps:
      - "corpus/funsd-r/train.spacy"
    no_skip: true

  - name: benchmark-gpu
    help: "Time training and inference against plain transformers and the paper's recipe, on random weights"
    script:
      - "python -m project.benchmark.gpu --gpu-id ${vars.gpu} --corpus corpus/funsd-r/train.spacy --output project/metrics/speed-encoders.json"
    deps:
      - "corpus/funsd-r/train.spacy"
    no_skip: true
