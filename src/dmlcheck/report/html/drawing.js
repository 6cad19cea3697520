// A node between what feeds it and what it feeds.

const MOST_NEIGHBOURS = 6;

function drawNode(node) {
  const inputs = node.inputs.map((value) => [value.producer, value]);
  const outputs = node.outputs.flatMap((value) =>
    value.consumers.length ? value.consumers.map((consumer) => [consumer, value]) : [[null, value]],
  );
  const centre = nodeBox(node);
  centre.classList.add("centre", node.severity ?? "healthy");
  fill(centre, {}, [
    node.attributes && el("code", {}, node.attributes),
    el("small", {}, `predicted: ${PLACEMENTS[node.placement]}`, node.reason && ` (${node.reason})`),
  ]);
  return el(
    "div",
    { class: "scroll" },
    el("figure", { class: "drawing" }, side(inputs, "in"), centre, side(outputs, "out")),
  );
}

function side(links, direction) {
  const rows = links.slice(0, MOST_NEIGHBOURS).map(([neighbour, value]) => {
    const role = direction === "in" ? "input or constant" : "output";
    const box = neighbour
      ? nodeBox(neighbour)
      : el("div", { class: "box value" }, el("small", {}, role), el("span", {}, value.name));
    return el("div", { class: "link" }, box, el("div", { class: "arrow", title: value.name }, value.type));
  });
  const hidden = links.length - rows.length;
  return el(
    "div",
    { class: `side ${direction}` },
    ...rows,
    hidden > 0 && el("small", {}, `and ${number(hidden)} more`),
  );
}

const nodeBox = (node) =>
  el("div", { class: `box ${node.placement}` }, el("b", {}, node.op), el("span", {}, node.path));

// A finding's first node is drawn, and a list picks any other.
function drawCulprits(container, nodes) {
  if (!nodes.length) return;
  const holder = el("div", {}, drawNode(nodes[0]));
  if (nodes.length > 1) {
    const picker = el("select");
    for (const node of nodes) picker.append(el("option", {}, node.path));
    picker.onchange = () => holder.replaceChildren(drawNode(nodes[picker.selectedIndex]));
    container.append(el("label", { class: "picker" }, `${number(nodes.length)} nodes`, picker));
  }
  container.append(holder);
}
