import { useState } from "preact/hooks";
import { lapse } from "../client";
import { Fan } from "../felt/Fan";
import { useGuard } from "../ui/guard";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { Tabs } from "../ui/Tabs";
import { words } from "../words/language";
import { PasswordForm } from "./forms";
import { GuestEntry } from "./GuestEntry";
import { keptGuests, stayOut } from "./guests";
import { farewell } from "./leaving";

/** Shown in place of any page until somebody signs in, so a link still leads where it pointed. */
export function WelcomePage() {
  const { account } = words();
  const [way, setWay] = useState<"guest" | "signIn" | "register">("guest");
  const news = farewell.value ?? (lapse.value && "lapsed");
  // A double tap on "Sign out" must not sign back in.
  const guard = useGuard(keptGuests.value.map(({ id }) => id).join());
  return (
    <main class="welcome">
      <div class="welcome-title">
        <Fan />
        <h1>Riverlog</h1>
        <p class="tagline">{account.tagline}</p>
        <p class="pitch">{account.pitch}</p>
        <LanguageSwitch />
      </div>
      <section class="panel" {...guard.props}>
        <Tabs
          options={[
            ["guest", account.guest],
            ["signIn", account.signIn],
            ["register", account.register],
          ]}
          chosen={way}
          onChoose={(chosen) => {
            stayOut();
            setWay(chosen);
          }}
        />
        {way === "register" && keptGuests.value.length > 0 && (
          <p class="hint">{account.registerApart}</p>
        )}
        {way === "guest" ? <GuestEntry /> : <PasswordForm key={way} purpose={way} />}
        {news && (
          <p class="caution" role="status">
            {account[news]}
          </p>
        )}
      </section>
    </main>
  );
}
