// Plays clips and takes a key for each. It talks to the server itself, so no page run lies between two clips.
const REFILL_BELOW = 5
const CRY = "infant_cry", NO_CRY = "no_cry"

class Reviewer {
  constructor(settings) {
    Object.assign(this, settings)
    this.waiting = [] // the first is on screen
    this.past = [] // labelled or skipped, for undo
    this.marked = []
    this.asksCrying = this.choices.some((choice) => choice.label === CRY)
    this.requests = Promise.resolve() // saves and undos reach the server in order
    this.audio = clipAudio((error) => this.fail(error), { onplaying: () => this.began() })
    this.build()
  }

  build() {
    const button = (key, name, onclick) => el("button", { onclick, tabIndex: -1 }, el("kbd", {}, key), name)
    this.buttons = this.choices.map((choice) =>
      el("button", { className: "hb-choice", tabIndex: -1, onclick: (event) => this.choose(choice, event.shiftKey) },
        el("kbd", { style: { borderColor: choice.colour } }, choice.key),
        el("strong", {}, choice.name),
        el("span", {}, choice.rubric)))
    this.start = el("button", { className: "hb-start", onclick: () => this.begin() }, "Start listening")
    this.status = el("strong", { attributes: { role: "status" } })
    this.bar = el("i")
    this.count = el("span", { className: "hb-hint" })
    this.last = el("p", { className: "hb-last" }, "The model's answer shows here after yours.")
    this.problem = el("p", { className: "hb-alert", attributes: { role: "alert" } })
    this.node = el("section", { className: "hb-review", tabIndex: -1, attributes: { "aria-label": "Labelling" } },
      el("header", {}, this.start, this.status, this.count,
        button("Space", "Play again", () => this.replay()),
        button("S", "Skip", () => this.skip()),
        button("U", "Undo", () => this.undo())),
      el("div", { className: "hb-progress" }, this.bar),
      this.problem,
      el("div", { className: "hb-choices" }, this.buttons),
      this.last,
      this.audio)
  }

  onKey(event) {
    if (!this.start.hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    if (event.target.closest("input, textarea, [role=listbox]")) return
    const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] // by position, so Shift and any layout work
    const choice = this.choices.find((one) => one.key === (digit ?? event.key.toUpperCase()))
    const actions = { " ": this.replay, s: this.skip, u: this.undo, backspace: this.undo, enter: this.confirm }
    const action = choice ? () => this.choose(choice, event.shiftKey) : actions[event.key.toLowerCase()]
    if (!action) return
    event.preventDefault()
    action.call(this)
  }

  async post(name, body) {
    return (await fetched(this.urls[name], { method: "POST", body: JSON.stringify(body) })).json()
  }

  begin() {
    this.start.hidden = true
    this.node.focus()
    this.show()
  }

  refill() {
    const passed = [...this.past.filter((entry) => !entry.saved), ...this.waiting].map((entry) => entry.place)
    return (this.refilling ??= this.post("next", { ...this.wish, passed })
      .then((entries) => this.waiting.push(...entries))
      .finally(() => (this.refilling = null)))
  }

  async show(marked = []) {
    const turn = (this.turn = {})
    this.silence()
    this.mark(marked)
    this.status.textContent = "Loading…"
    this.count.textContent = `${this.past.filter((entry) => entry.labels).length} labelled in this sitting`
    try {
      if (!this.waiting.length) await this.refill()
      else if (this.waiting.length < REFILL_BELOW) this.refill().catch(() => {}) // tried again when none is left
      if (turn !== this.turn) return
      const [entry] = this.waiting
      if (!entry) return void (this.status.textContent = "No clips are left in this queue.")
      this.audio.playClip(entry.url)
    } catch (error) {
      if (turn === this.turn) this.fail(error)
    }
  }

  fail(error) {
    this.status.textContent = "Space tries again, and S skips."
    this.problem.textContent = error.message
  }

  began() {
    this.heard = true
    this.node.classList.add("hb-ready")
    this.status.textContent = this.question
    const tick = () => {
      this.bar.style.width = `${(100 * this.audio.currentTime) / this.audio.duration || 0}%`
      if (!this.audio.paused) requestAnimationFrame(tick)
    }
    tick()
  }

  silence() {
    this.heard = false // a key counts only once its clip has begun
    this.node.classList.remove("hb-ready")
    this.audio.forget()
  }

  replay() {
    if (this.start.hidden) this.show(this.marked)
  }

  mark(labels) {
    this.marked = labels
    this.choices.forEach((choice, index) => this.buttons[index].setAttribute("aria-pressed", labels.includes(choice.label)))
  }

  choose({ label }, andMore) {
    if (!this.heard) return
    if (label === null) return this.answer([])
    const others = this.marked.filter((one) => one !== label)
    if (label === CRY || (andMore && this.wish.task === "tags")) this.mark(this.marked.includes(label) ? others : [...others, label])
    else this.answer([...new Set([...this.marked, label])])
  }

  confirm() {
    if (this.heard && this.marked.some((label) => label !== CRY)) this.answer(this.marked)
  }

  answer(labels) {
    const entry = this.advance(labels)
    this.requests = this.requests.then(async () => {
      try {
        const answers = this.asksCrying && !labels.includes(CRY) ? [...labels, NO_CRY] : labels
        entry.saved = await this.post("save", { task: this.wish.task, clip: entry.clip, labels: answers })
        this.reveal(labels, entry.saved)
      } catch (error) {
        this.problem.textContent = `Your last label was not saved, so that clip is back. ${error.message}`
        this.bringBack(entry)
      }
    })
  }

  reveal(labels, { model_answer: answer, model_crying: crying }) {
    const named = (label) => {
      const { name, colour } = this.choices.find((choice) => choice.label === label)
      return swatch(name, colour)
    }
    const model = answer === null ? ["has not scored it yet"] : (this.asksCrying && crying ? [CRY, answer] : [answer]).map(named)
    this.last.replaceChildren("Last clip. You: ", ...(labels.length ? labels : [null]).map(named), "The model: ", ...model)
  }

  skip() {
    if (this.waiting.length) this.advance(null)
  }

  advance(labels) {
    const entry = Object.assign(this.waiting.shift(), { labels })
    this.past.push(entry)
    this.problem.textContent = ""
    this.show()
    return entry
  }

  undo() {
    if (!this.past.length) return
    this.silence()
    this.turn = null
    this.requests = this.requests.then(async () => {
      const entry = this.past.at(-1)
      try {
        if (entry?.saved) await this.post("undo", { label_ids: entry.saved.label_ids })
        this.last.textContent = "Undone. Here is that clip again."
        this.bringBack(entry)
      } catch (error) {
        this.problem.textContent = `It could not be undone. ${error.message}`
        this.show()
      }
    })
  }

  bringBack(entry) {
    this.past = this.past.filter((one) => one !== entry)
    if (entry) this.waiting.unshift(Object.assign(entry, { saved: null }))
    this.show()
  }
}

export default function ({ data, parentElement }) {
  if (parentElement.reviewed !== data.json) {
    parentElement.reviewer?.node.remove()
    Object.assign(parentElement, { reviewed: data.json, reviewer: new Reviewer(JSON.parse(data.json)) })
    parentElement.append(parentElement.reviewer.node)
  }
  const { reviewer } = parentElement
  // One listener at a time, so that a queue that has left the screen takes no keys.
  document.removeEventListener("keydown", window.hubbubReviewKeys)
  window.hubbubReviewKeys = (event) => reviewer.node.isConnected && reviewer.onKey(event)
  document.addEventListener("keydown", window.hubbubReviewKeys)
  return () => reviewer.audio.pause()
}
