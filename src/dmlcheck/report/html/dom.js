"use strict";

// Every name reaches the page as a text node or an attribute's value, never as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (value) => value.toLocaleString("en");

const sum = (nodes, key) => nodes.reduce((total, node) => total + (node[key] ?? 0), 0);

const ratio = (error) => (error === Infinity ? "infinite" : String(Number(error.toPrecision(2))));

const PLACEMENTS = {
  dml: "DirectML",
  cpu: "CPU fallback",
  "cpu-shape": "shape computation, on the CPU by design",
  folded: "optimized away",
  none: "no kernel",
  unknown: "unknown",
};

const swatch = (kind, label) => el("span", { class: "key" }, el("i", { class: `swatch ${kind}` }), label);
