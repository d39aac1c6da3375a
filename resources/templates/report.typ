// The layout of a report. workstation/reports/pdf.py supplies its words and drawings.
#let words = json(bytes(sys.inputs.words))
#let drawings = json(bytes(sys.inputs.drawings))
#let (accent, muted, rule, tint) = (rgb("#1f4e79"), rgb("#56606b"), rgb("#c5ccd3"), rgb("#f3f6f9"))
#let alert = rgb("#b3261e")
#let svg(source, ..size) = image(bytes(source), format: "svg", ..size)
#let small(body) = text(7.5pt, muted, body)
#let banner(body) = block(
  width: 100%, inset: 6pt, stroke: 0.8pt + alert, radius: 2pt, text(alert, weight: "bold", body),
)

#set document(title: words.title)
#set text(9.5pt, font: ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK JP"))
#set par(leading: 0.6em, spacing: 0.8em)
// A long id or address has no spaces, and would run off the page.
#show regex("[!-~]{28,}"): it => it.text.clusters().map(box).join()
#show heading: it => block(above: 14pt, below: 7pt, sticky: true, text(10pt, accent, it.body))
#set page(
  paper: words.paper,
  margin: (x: 18mm, top: 20mm, bottom: 22mm),
  header: context if here().page() > 1 {
    grid(
      columns: (1fr, auto), gutter: 12pt,
      small((words.names.first(), words.id).filter(part => part != "").join(" · ")),
      small(words.title + " · " + words.date),
    )
  },
  footer: context {
    line(length: 100%, stroke: 0.5pt + rule)
    small(words.notice + " " + words.software + ".")
    h(1fr)
    if not words.signed { text(7.5pt, alert, weight: "bold", words.status + " · ") }
    small[Page #here().page() of #counter(page).final().first()]
  },
  background: if not words.signed {
    pdf.artifact(rotate(-40deg, text(110pt, luma(243), weight: "bold")[DRAFT]))
  },
)

// Letterhead
#grid(
  columns: (auto, 1fr, auto), align: horizon,
  if drawings.logo != "" { pad(right: 10pt, svg(drawings.logo, height: 13mm)) },
  {
    if words.clinic != "" { block(text(13pt, accent, weight: "bold", words.clinic)) }
    if words.address != "" { block(text(8pt, muted, words.address)) }
  },
  pad(left: 10pt, text(15pt, accent, words.title)),
)
#line(length: 100%, stroke: 1.2pt + accent)
#if not words.signed { banner(words.status + ". It may still change, and is not to be acted on.") }
#if words.synthetic != "" { banner(words.synthetic) }
#if words.addenda.len() > 0 { banner[This report was added to after signing. Read its addenda.] }

// Patient
#block(width: 100%, fill: tint, inset: 9pt, radius: 2pt, {
  text(13pt, weight: "bold", words.names.join(text(muted, "  /  ")))
  grid(
    columns: (1fr, 1fr, 1fr), gutter: 8pt,
    ..words.facts.map(((name, value)) => [#small(name) \ #value]),
  )
})
#if words.at("spelled_out", default: false) {
  small[No installed font has some of the characters. Their Unicode numbers stand in brackets.]
}

// Text
#let part(name, body) = grid(
  columns: (27mm, 1fr), inset: (y: 3pt),
  text(accent, weight: "bold", name), body,
)
#let lines(body) = body.split("\n").map(each => {
  par(each, hanging-indent: if each.match(regex("^\d+\. ")) == none { 0pt } else { 1.1em })
}).join()
#v(4pt)
#for (name, body) in words.passages {
  part(name, {
    if name == "Assessment" and words.categories.len() > 0 {
      block(words.categories.map(((breast, category)) => box(
        fill: accent, radius: 2pt, inset: (x: 6pt, y: 4pt),
        text(white, weight: "bold")[#breast: BI-RADS #category],
      )).join(h(6pt)))
    }
    lines(body)
  })
}
#if words.signed { part("Signature", words.status) }
#for (index, (by, body)) in words.addenda.enumerate(start: 1) {
  line(length: 100%, stroke: 0.5pt + rule)
  part[Addendum #index][#lines(body) #small(by)]
}

#if words.lesions.len() > 0 {
  heading[Accepted findings]
  set text(8.5pt)
  table(
    columns: (auto, auto, 0.7fr, 1.6fr, auto, 1.6fr, auto),
    stroke: (x, y) => (bottom: 0.5pt + rule), inset: (x: 4pt, y: 5pt),
    fill: (x, y) => if y == 0 { tint },
    table.header(..("No.", "Side", "Seen on", "Position", "Size", "Description", "Score").map(strong)),
    ..words.lesions.flatten(),
  )
  small[The score, from 0 to 1, is the model's confidence that a lesion is there. It is no assessment.]
}

#let tile(source, caption, height) = block(breakable: false, {
  block(width: 100%, height: height, fill: black, below: 4pt, align(center + horizon, {
    if source == "" { text(white)[The image could not be read.] } else {
      svg(source, width: 100%, height: 100%, fit: "contain")
    }
  }))
  align(center, text(8pt, caption))
})
#if drawings.images.len() > 0 {
  heading[Key images]
  grid(
    columns: (1fr,) * 4, column-gutter: 3pt, row-gutter: 8pt,
    ..drawings.images.map(each => grid.cell(
      colspan: if each.wide { 2 } else { 1 },
      tile(each.picture, words.labels.at(each.id), 56mm),
    )),
    ..drawings.images.map(each => each.close_ups.map(((number, source)) => {
      tile(source, [Finding #number, #words.labels.at(each.id)], 42.7mm)
    })).flatten(),
  )
}

#block(breakable: words.images.len() > 12, grid(
  columns: (1fr, auto),
  {
    heading[Computer analysis]
    set text(8.5pt)
    grid(columns: (auto, 1fr), gutter: 6pt, ..words.images.flatten())
    for each in words.models { par(each) }
    par[The model only suggests. Findings and assessments are the reader's. #words.notice]
  },
  if drawings.diagram != "" {
    pad(left: 10mm, block(width: 72mm, breakable: false, {
      heading[Diagram]
      svg(drawings.diagram, width: 100%)
      if words.unplaced != "" { small[Without a quadrant, so not drawn: finding #words.unplaced.] }
    }))
  },
  inset: (top: 8pt),
))
