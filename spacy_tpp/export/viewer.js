for (const input of document.querySelectorAll("nav [type=checkbox]")) {
  const updateLayer = () => document.body.classList.toggle(`no-${input.name}`, !input.checked);
  input.addEventListener("change", updateLayer);
  updateLayer();
}

document.querySelector("nav [type=range]").addEventListener("input", (event) => {
  document.body.style.setProperty("--zoom", event.target.value);
});

// A shape has one name, in data-name. A row lists the names of its shapes, in data-shapes.
const getShapeNames = (element) => (element.dataset.shapes ?? element.dataset.name).split(" ");

function createLookup(selector) {
  const elementsByName = new Map();
  for (const element of document.querySelectorAll(selector)) {
    for (const name of getShapeNames(element)) {
      if (!elementsByName.has(name)) elementsByName.set(name, []);
      elementsByName.get(name).push(element);
    }
  }
  return (element) => getShapeNames(element).flatMap((name) => elementsByName.get(name) ?? []);
}

const getShapes = createLookup("[data-name]");
const getRows = createLookup("[data-shapes]");
const getTarget = (event) => event.target.closest("[data-name], [data-shapes]");
let highlighted = [];

function highlightTarget(event) {
  const target = getTarget(event);
  for (const element of highlighted) element.classList.remove("highlighted");
  const rows = !target ? [] : target.dataset.shapes ? [target] : getRows(target);
  highlighted = [...rows, ...rows.flatMap(getShapes)];
  for (const element of highlighted) element.classList.add("highlighted");
}

// Only the pane scrolls: scrollIntoView would also move a notebook around the frame.
function scrollToCounterpart(event) {
  const target = getTarget(event);
  const [counterpart] = !target ? [] : target.dataset.shapes ? getShapes(target) : getRows(target);
  if (!counterpart) return;
  counterpart.closest("details")?.setAttribute("open", "");
  for (const pane of [counterpart.closest(".scroller"), counterpart.closest("main, aside")]) {
    if (pane) scrollIntoPane(counterpart, pane);
  }
}

function scrollIntoPane(element, pane) {
  const [box, view] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const computeOffset = (start, end) =>
    box[start] < view[start] || box[end] > view[end]
      ? box[start] - view[start] - (view[end] - view[start]) / 3
      : 0;
  pane.scrollBy(computeOffset("left", "right"), computeOffset("top", "bottom"));
}

document.body.addEventListener("pointerover", highlightTarget);
document.body.addEventListener("focusin", highlightTarget);
document.body.addEventListener("click", scrollToCounterpart);
document.body.addEventListener("keydown", (event) => event.key === "Enter" && scrollToCounterpart(event));
