import { chooseLanguage, language } from "../words/language";

/** Offers the other language, by its own name. */
export function LanguageSwitch({ brief = false }) {
  const other = language.value === "en" ? "vi" : "en";
  const name = other === "vi" ? "Tiếng Việt" : "English";
  return (
    <button
      type="button"
      class="quiet language"
      lang={other}
      aria-label={name}
      onClick={() => chooseLanguage(other)}
    >
      {brief ? other.toUpperCase() : name}
    </button>
  );
}
