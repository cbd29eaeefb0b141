// Makes a page's elements. Text goes in as a property, and so is never read as markup.

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  fields: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Node[]
) {
  const made = document.createElement(tag);
  Object.assign(made, fields);
  made.append(...children);
  return made;
}

export const button = (textContent: string, onclick: () => void, className = ''): HTMLButtonElement =>
  element('button', { textContent, onclick, className });
