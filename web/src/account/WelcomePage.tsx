import { useState } from "preact/hooks";
import { lapse } from "../client";
import { Fan } from "../felt/Fan";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { Tabs } from "../ui/Tabs";
import { words } from "../words/language";
import { GuestForm, PasswordForm } from "./forms";

/** Shown in place of any page until somebody signs in, so a link still leads where it pointed. */
export function WelcomePage() {
  const { account } = words();
  const [way, setWay] = useState<"guest" | "signIn" | "register">("guest");
  return (
    <main class="welcome">
      <Fan />
      <h1>Riverlog</h1>
      <p class="tagline">{account.tagline}</p>
      <p class="pitch">{account.pitch}</p>
      <section class="panel">
        {lapse.value && <p class="problem">{account.lapsed}</p>}
        <Tabs
          options={[
            ["guest", account.guest],
            ["signIn", account.signIn],
            ["register", account.register],
          ]}
          chosen={way}
          onChoose={(chosen) => setWay(chosen)}
        />
        {way === "guest" ? <GuestForm /> : <PasswordForm key={way} purpose={way} />}
      </section>
      <LanguageSwitch />
    </main>
  );
}
