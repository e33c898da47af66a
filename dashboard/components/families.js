const COLUMNS = [
  ["Family", "name"], ["Sessions", "sessions"], ["Recorded", "recorded"], ["Latest", "latest"],
  ["Levels", "calm"], ["High chaos", "high"], ["Household high", "household"], ["Crying", "crying"],
  ["Hour by hour", null],
]
const ROWS_AT_A_TIME = 30 // more come as the reader scrolls
const collator = new Intl.Collator(undefined, { numeric: true })

// A typical day: a column for each hour, filled by the share of each level. Hours never recorded stay empty.
function dayStrip(hours, colours) {
  const canvas = el("canvas", { width: 24 * 20, height: 56, className: "hb-day" })
  const pen = canvas.getContext("2d", { willReadFrequently: true })
  pen.fillStyle = "rgba(125,138,151,0.3)"
  for (let hour = 0; hour < 24; hour++) pen.fillRect(hour * 20, 54, 18, 2)
  for (const [hour, ...shares] of hours) {
    let y = 56
    shares.forEach((share, level) => {
      pen.fillStyle = colours[level]
      pen.fillRect(hour * 20, (y -= share * 56), 18, share * 56)
    })
  }
  return canvas
}

function levelBar(shares, colours, title) {
  return el("div", { className: "hb-levels", title }, shares.map((share, level) => el("i", { style: { flexGrow: share, background: colours[level] } })))
}

function totalCells(family, { colours }, link) {
  return [
    el("td", {}, String(family.sessions), family.waiting && el("small", {}, family.waiting)),
    el("td", {}, family.recorded_text),
    el("td", {}, family.latest_text, family.sessions > 0 && el("small", {}, link(family.summary, "Summary"))),
    family.shares
      ? [el("td", {}, levelBar(family.shares, colours, family.levels_text), el("small", {}, family.counted_text)),
         ...family.figures.map(([share, minutes]) => el("td", {}, share, el("small", {}, minutes)))]
      : el("td", { colSpan: 4, className: "hb-hint" }, family.counted_text),
    el("td", { className: "hb-spare" }, dayStrip(family.hours, colours))].flat()
}

function visitCells(family, { colours, day }, link) {
  return family.visits.map(({ state, text, detail, hint = "", shares, session }) => {
    const figure = shares
      ? el("div", { className: "hb-done" }, levelBar(shares, colours, hint), el("span", {}, text))
      : el("span", { className: "hb-state", attributes: { "data-state": state } }, text)
    const content = [figure, el("small", {}, detail || "\u00a0")]
    const address = `${day}&${new URLSearchParams({ family: family.name, session })}`
    return el("td", { className: "hb-visit", title: hint }, session ? link(address, content) : content)
  })
}

export default function ({ data, parentElement, setTriggerValue }) {
  const given = JSON.parse(data.json)
  const { families, visits, plotlyUrl } = given
  const link = (href, content) =>
    el("a", { href, onclick: (event) => openInPlace(event, () => setTriggerValue("open", href)) }, content)
  const familyRow = (family) =>
    el("tr", {},
      el("td", { className: "hb-name" }, link(family.link, family.name), el("small", { title: family.about }, family.about)),
      (visits ? visitCells : totalCells)(family, given, link))
  const columns = visits ? [COLUMNS[0], ...visits.map(([name, done], index) => [name, `visit${index + 1}`, done])] : COLUMNS
  for (const family of families) family.visits?.forEach((cell, index) => (family[`visit${index + 1}`] = cell.rank))
  const holder = parentElement.querySelector(".hb-families") ?? parentElement.appendChild(el("div", { className: "hb-families" }))

  function show() {
    const shownBefore = holder.querySelectorAll("tbody tr").length // so that a redraw keeps the reader's place
    const address = new URL(location.href)
    const sort = holder.dataset.sort ?? address.searchParams.get("sort") ?? "name"
    const asked = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1]
    const [key, sign] = columns.some(([, field]) => field === asked[0]) ? asked : ["name", 1]
    const compare = (a, b) =>
      (a[key] == null) - (b[key] == null) ||
      sign * (typeof a[key] === "string" ? collator.compare(a[key], b[key]) : a[key] - b[key])
    const heading = ([title, field, detail]) => {
      if (!field) {
        const hours = el("small", { className: "hb-hours" }, ["00", "06", "12", "18", "24"].map((hour) => el("span", {}, hour)))
        return el("th", { className: "hb-spare" }, title, hours)
      }
      const resort = () => {
        holder.dataset.sort = (field === key ? sign > 0 : field !== "name") ? `-${field}` : field
        address.searchParams.set("sort", holder.dataset.sort)
        history.replaceState(history.state, "", address)
        show()
      }
      const order = field === key ? (sign > 0 ? "ascending" : "descending") : "none"
      return el("th", { attributes: { "aria-sort": order } }, el("button", { onclick: resort }, title), detail && el("small", {}, detail))
    }
    const [body, waiting] = [el("tbody"), families.toSorted(compare)]
    const more = () => {
      holder.scrolling?.disconnect()
      body.append(...waiting.splice(0, ROWS_AT_A_TIME).map(familyRow))
      if (!waiting.length) return
      holder.scrolling = new IntersectionObserver((seen) => seen.some((row) => row.isIntersecting) && more())
      for (const row of [...body.rows].slice(-8)) holder.scrolling.observe(row)
    }
    more()
    while (body.rows.length < shownBefore && waiting.length) more()
    holder.replaceChildren(el("table", { className: "hb-table" }, el("thead", {}, el("tr", {}, columns.map(heading))), body))
  }
  show()
  setTimeout(() => loadPlotly(plotlyUrl), 500) // while the user reads, so that the first chart is quick
}
