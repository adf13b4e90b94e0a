// Building elements. Strings only ever become text nodes, so a name in a record can never become markup.

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** h("p.note", {title: "..."}, ...children). The properties are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  return fill(element, ...children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Like fill, but touches only what differs, so that a live update takes no focus, selection or click away. */
export function refresh(element, ...children) {
  const fresh = [...fill(element.cloneNode(), ...children).childNodes];
  fresh.forEach((node, index) => {
    const old = element.childNodes[index];
    if (!old) element.append(node);
    else if (old.nodeType === Node.ELEMENT_NODE && old.cloneNode().isEqualNode(node.cloneNode())) {
      old.onclick = node.onclick;
      refresh(old, ...node.childNodes);
    } else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (element.childNodes.length > fresh.length) element.lastChild.remove();
}

/** A user's name for something. <bdi> keeps right-to-left text from reordering its neighbours. */
export const named = (text) => h("bdi.name", { title: text }, text);

export const listed = (items) => items.map((item, index) => [index > 0 && ", ", item]);

export function table(kind, headings, rows) {
  const head = h(
    "tr",
    headings.map((heading) => h("th", heading)),
  );
  return h(`table.${kind}`, h("thead", head), h("tbody", rows));
}

export const cells = (...contents) => contents.map((content) => h("td", [content]));

export const meter = (kind, share) =>
  h(`span.meter.${kind}`, h("i", { style: { width: `${100 * share}%` } }));

/** The present value of a colour in theme.css, for drawing on a canvas. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
