// Building the page. Text only ever becomes text nodes, so nothing that a user types can be markup.

/** An element. An attribute named `on…` is a listener; a child that is false or missing is left out. */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The children that are really there, from any nesting of lists. */
export function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

/** Copy text, and say so on the button that asked. */
export async function copy(text, button) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1200);
  } catch {
    prompt("Copy this:", text); // browsers keep the clipboard from pages on plain HTTP
  }
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}
