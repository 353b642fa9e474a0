// The words and buttons for the selected string.
import { $, badge, element, labelText } from "./dom.js";

export function showPanel(string, onRemove) {
  $("#string").classList.toggle("empty", !string);
  $("#string").dataset.id = string?.id ?? "";
  $("#title h2").textContent = string ? `${string.tower ?? "No tower"}: ${string.text}` : "Nothing to show";
  const badges = [string?.severity, string?.state].filter((name) => name && name !== "unflagged");
  $("#badges").replaceChildren(...badges.map(badge));
  if (!string) return;

  const stands = ["unreviewed", "confirmed"].includes(string.state);
  $("[data-action=confirm]").disabled = !string.marks.length;
  $("[data-action=reject]").firstChild.textContent = string.marks.length ? "Reject " : "Sound ";
  for (const button of $("#grades").children) {
    button.disabled = !stands;
    button.setAttribute("aria-pressed", stands && button.dataset.action === string.severity);
  }
  const chips = string.marks.map((mark, index) => {
    const text = `${markText(mark)}${mark.box ? "" : " (no box)"} ✕`;
    return element("button", { title: "Remove this defect", disabled: !stands, onclick: () => onRemove(index) }, text);
  });
  $("#marks").replaceChildren(...chips);
  const comment = $("#comment");
  const typing = document.activeElement === comment && comment.value !== comment.defaultValue;
  if (!typing) comment.value = comment.defaultValue = string.comment;

  const place = string.position?.map((degrees) => degrees.toFixed(6)).join(", ");
  const link = place ? [["Position", element("a", { href: string.map_link, target: "_blank" }, place)]] : [];
  const facts = [...link, ...string.facts].flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  $("#facts").replaceChildren(...facts);
  const history = string.history.map(({ time, text, undone }) =>
    element("li", { className: undone ? "undone" : "" }, `${time} · ${text}`),
  );
  $("#history").replaceChildren(...history);
}

export const markText = ({ label, score }) => labelText(label) + (score ? ` ${Math.round(100 * score)}%` : "");

export function showProgress(strings) {
  const counts = { unreviewed: 0, confirmed: 0, rejected: 0 };
  for (const { state } of strings.values()) if (state in counts) counts[state] += 1;
  const done = counts.confirmed + counts.rejected;
  Object.assign($("#progress"), { max: done + counts.unreviewed || 1, value: done });
  $("#tally").textContent = `${counts.unreviewed} to review · ${counts.confirmed} confirmed · ${counts.rejected} rejected`;
}

// Offers the kinds of defect in the filter and in the dialog for a new one.
export function showLabels(labels) {
  const [filter, choices] = [$("[name=defect]"), $("#labels div")];
  for (const label of labels.filter((label) => ![...filter.options].some((option) => option.value === label))) {
    filter.add(new Option(labelText(label), label));
    const key = element("kbd", {}, choices.childElementCount + 1);
    choices.append(element("button", { value: label }, `${labelText(label)} `, key));
  }
}
