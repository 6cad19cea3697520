// Reads each model's data, which payload.py wrote, and draws its sections.

function readModel(json) {
  const data = JSON.parse(json);
  const values = data.values.map(([name, type]) => ({ name, type, producer: null, consumers: [] }));
  const nodes = data.nodes.map((row, index) => {
    const [path, op, placement, reason, device, attributes, copies, error, inputs, outputs, seconds, alive] = row;
    const node = { index, path, op, placement, reason, device, attributes, copies, seconds, alive, rules: [] };
    node.error = error === null ? null : Number(error);
    node.inputs = inputs.map((at) => values[at]);
    node.outputs = outputs.map((at) => values[at]);
    for (const value of new Set(node.inputs)) value.consumers.push(node);
    for (const value of node.outputs) value.producer = node;
    return node;
  });
  const culprits = data.findings.map((finding) => {
    const named = finding.nodes.map((at) => nodes[at]);
    for (const node of named) {
      node.rules.push(finding.elsewhere ? `${finding.rule} (on ${data.device})` : finding.rule);
      // The most severe finding comes first.
      if (!finding.waived && !node.severity)
        Object.assign(node, { severity: finding.severity, elsewhere: finding.elsewhere });
    }
    return named;
  });
  return { device: data.device, nodes, culprits };
}

for (const data of document.querySelectorAll("article > script")) {
  const article = data.parentElement;
  const model = readModel(data.textContent);
  drawMap(article.querySelector(".map"), model);
  const profile = article.querySelector(".profile");
  if (profile) drawProfile(profile, model.nodes);
  article
    .querySelectorAll(".culprits")
    .forEach((container, at) => drawCulprits(container, model.culprits[at]));
  if (model.device) drawPlot(article.querySelector(".plot"), model.nodes);
  drawTable(article.querySelector(".nodes"), model);
}
