// Every node, filtered as one types. Rows are made a page at a time, so the model's size does not matter.

const PAGE = 100;

function drawTable(section, { nodes, device }) {
  const views = {
    "All nodes": () => true,
    "With a finding": (node) => node.rules.length > 0,
    "With a data transfer": (node) => node.copies > 0,
  };
  for (const [kind, label] of Object.entries(PLACEMENTS)) {
    views[`Predicted: ${label}`] = (node) => node.placement === kind;
  }
  for (const result of device ? ["passed", "failed", "on-cpu", "not-run"] : []) {
    views[`On ${device}: ${result}`] = (node) => node.device === result;
  }
  const columns = {
    "#": (node) => [number(node.index + 1)],
    Node: (node) => [el("button", { class: "path" }, node.path)],
    Operator: (node) => [node.op],
    Output: (node) => [node.outputs.map((value) => value.type).join(", ")],
    Predicted: (node) => [
      swatch(node.placement, PLACEMENTS[node.placement]),
      node.reason && el("small", {}, node.reason),
      node.copies > 0 && el("small", {}, `data transfers: ${node.copies}`),
    ],
    ...(sum(nodes, "seconds") && { "On this CPU": (node) => [node.seconds !== null && duration(node.seconds)] }),
    ...(sum(nodes, "alive") && { Alive: (node) => [node.alive !== null && size(node.alive)] }),
    ...(device && {
      [`On ${device}`]: (node) => [
        node.device,
        node.error !== null && el("small", {}, `${ratio(node.error)} \u00d7 tolerance`),
      ],
    }),
    Findings: (node) => [node.rules.join(", ")],
  };

  const search = el("input", {
    type: "search",
    placeholder: "Filter by name, operator, type or rule",
    "aria-label": "Filter",
  });
  const offered = Object.keys(views).filter((name) => nodes.some(views[name]));
  const view = el(
    "select",
    { "aria-label": "Which nodes" },
    ...offered.map((name) => el("option", {}, name)),
  );
  const count = el("output");
  const body = el("tbody");
  const more = el("button", { class: "more" }, "Show more");
  const heading = el("thead", {}, el("tr", {}, ...Object.keys(columns).map((name) => el("th", {}, name))));
  section.append(
    el("div", { class: "filters" }, search, view, count),
    el("div", { class: "scroll" }, el("table", {}, heading, body)),
    more,
  );

  let matches, shown;
  function showMore() {
    body.append(
      ...matches.slice(shown, (shown += PAGE)).map((node) => tableRow(node, Object.values(columns))),
    );
    more.hidden = shown >= matches.length;
  }
  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    matches = nodes.filter(
      (node) => views[view.value](node) && words.every((word) => searchText(node).includes(word)),
    );
    count.textContent = `${number(matches.length)} of ${number(nodes.length)}`;
    shown = 0;
    body.replaceChildren();
    showMore();
  }
  search.oninput = view.onchange = filter;
  more.onclick = showMore;
  filter();
}

function tableRow(node, cells) {
  const row = el(
    "tr",
    { class: node.severity ?? "healthy" },
    ...cells.map((cell) => el("td", {}, ...cell(node))),
  );
  let drawing;
  row.querySelector("button").onclick = () => {
    drawing ??= el("tr", {}, el("td", { colspan: cells.length }, drawNode(node)));
    if (drawing.isConnected) drawing.remove();
    else row.after(drawing);
  };
  return row;
}

function searchText(node) {
  const types = node.outputs.map((value) => value.type);
  return (node.searchText ??= [node.path, node.op, node.reason, ...node.rules, ...types]
    .join(" ")
    .toLowerCase());
}
