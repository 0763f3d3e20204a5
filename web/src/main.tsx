import { render } from "preact";
import { App } from "./App";
import { keepGuests } from "./account/guests";
import "./styles/fonts.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/pages.css";
import "./styles/account.css";
import "./styles/lobby.css";
import "./styles/history.css";
import "./styles/cards.css";
import "./styles/felt.css";
import "./styles/room.css";
import "./styles/dock.css";
import "./styles/replay.css";

keepGuests();
render(<App />, document.getElementById("app") as HTMLElement);
