const SHOWN_AT_FIRST = 3

function card({ title, urgent, items }, opened, open) {
  const item = ([family, text, address]) =>
    el("li", { title: text },
      el("a", { href: address, onclick: (event) => openInPlace(event, () => open(address)) }, family || "Files"), " ", text)
  const [list, more] = [el("ul"), el("button")]
  const draw = () => {
    const isOpen = opened.has(title)
    list.className = isOpen ? "hb-all" : ""
    list.replaceChildren(...items.slice(0, isOpen ? undefined : SHOWN_AT_FIRST).map(item))
    more.textContent = isOpen ? "Show fewer" : `Show all ${items.length.toLocaleString("en")}`
  }
  more.onclick = () => draw(opened.delete(title) || opened.add(title))
  draw()
  return el("section", { className: urgent ? "hb-urgent" : "", attributes: { "aria-label": title } },
    el("header", {}, el("b", {}, items.length.toLocaleString("en")), " ", title), list, items.length > SHOWN_AT_FIRST && more)
}

export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".hb-attention") ?? parentElement.appendChild(el("div", { className: "hb-attention" }))
  holder.opened ??= new Set() // so that a redraw keeps them open
  holder.replaceChildren(...JSON.parse(data.json).cards.map((one) => card(one, holder.opened, (address) => setTriggerValue("open", address))))
}
