"""Score a pipeline on the real data sets that the bundled pipelines are not trained on."""
