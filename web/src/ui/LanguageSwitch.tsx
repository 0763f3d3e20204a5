import { chooseLanguage, language } from "../words/language";

const GLOBE = "M12 3a9 9 0 100 18 9 9 0 000-18M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18";

/** Offers the other language, by its own name. */
export function LanguageSwitch({ brief = false }) {
  const other = language.value === "en" ? "vi" : "en";
  const name = other === "vi" ? "Tiếng Việt" : "English";
  return (
    <button
      type="button"
      class={brief ? "quiet language square" : "quiet language"}
      lang={other}
      title={brief ? name : undefined}
      onClick={() => chooseLanguage(other)}
    >
      <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
        <path d={GLOBE} />
      </svg>
      <span class={brief ? "spoken" : undefined}>{name}</span>
    </button>
  );
}
