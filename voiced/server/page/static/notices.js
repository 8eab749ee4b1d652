import { strings } from "./strings.js";
import { element } from "./turn.js";

const area = document.querySelector("#notices");

/** Shows one notice for each subject, or none if there is no `name`. */
export function notify(subject, name, detail) {
  const shown = area.querySelector(`[data-subject="${subject}"]`);
  if (!name) return shown?.remove();
  const [title, remedy] = strings.notice[name];
  const notice = element("p", detail ?? remedy);
  notice.prepend(element("b", title));
  notice.dataset.subject = subject;
  // A screen reader would repeat it at each retry.
  if (shown?.isEqualNode(notice)) return;
  shown?.remove();
  area.append(notice);
}
