// A browser that blocks cookies throws on any use of localStorage. The page then works until a reload.

export function recall(name) {
  try {
    return localStorage.getItem(`voiced.${name}`) ?? "";
  } catch {
    return "";
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`voiced.${name}`, value);
  } catch {}
}
