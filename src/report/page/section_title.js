// The title, the author, and as much of the author's text as page one has room for.
const FRONT_TEXT_LETTERS = 600, FRONT_TEXT_PARAGRAPHS = 3;
const laterParagraphs = [report.words.text ?? []].flat()
  .flatMap((text) => text.split(/\r?\n\s*\n/)).map((text) => text.trim()).filter(Boolean);
const paragraph = (text) => html("p", { dir: "auto" }, text);
{
  const { title: given, author } = report.words;
  const names = (mappable.length > 0 ? mappable : report.studies).map(({ name }) => name);
  const title = given || [...new Set(names)].join(" · "), kind = forecasts.length > 0 ? "Invasion forecast" : "Invasion report";
  document.querySelector("h1").textContent = title;
  document.querySelector(".kicker").textContent = kind;
  document.title = given || `${title}: ${kind.toLowerCase()}`;

  const front = [];
  while (laterParagraphs.length > 0 && front.length < FRONT_TEXT_PARAGRAPHS &&
    [...front, laterParagraphs[0]].join("").length <= FRONT_TEXT_LETTERS) front.push(laterParagraphs.shift());
  fill(document.querySelector("header"), {}, [
    author && html("p", { class: "author", dir: "auto" }, author),
    front.length > 0 && html("div", { class: "prose" }, ...front.map(paragraph))]);
}
