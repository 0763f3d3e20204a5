import { type ComponentChildren, type ComponentType, createContext } from "preact";
import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";
import { words } from "../words/language";
import { guardAll, useGuard } from "./guard";
import { IconButton } from "./Icon";
import { isTextField } from "./shortcuts";

/** Below this, dialogs are sheets: they lie where they are put, and the rest of the page works. */
export const AsSheets = createContext(false);

/** What must be seen even over a modal dialog. It closes the dialog if it leads elsewhere. */
export const OverDialogs = createContext<ComponentType<{ onLeave(): void }>>(() => null);

interface Props {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** It is guarded as it opens, closes on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const isSheet = useContext(AsSheets);
  const Urgent = useContext(OverDialogs);
  const guard = useGuard(title);
  useLayoutEffect(() => (isSheet ? openSheet : openModal)(dialog.current as HTMLDialogElement), []);
  return (
    <dialog
      ref={dialog}
      class={isSheet ? "sheet" : undefined}
      tabIndex={-1}
      aria-labelledby={titleId}
      onCancel={onClose}
      onKeyDown={({ key }) => isSheet && key === "Escape" && onClose()}
      {...guard.props}
    >
      <h2 id={titleId}>{title}</h2>
      {children}
      <IconButton
        class="quiet dismiss"
        name="close"
        label={words().shell.close}
        onClick={onClose}
      />
      {!isSheet && <Urgent onLeave={onClose} />}
    </dialog>
  );
}

function openModal(dialog: HTMLDialogElement): () => void {
  dialog.showModal();
  focusWithin(dialog);
  return () => {
    dialog.close();
    // The second half of a double tap lands on whatever the dialog covered.
    guardAll();
  };
}

function openSheet(dialog: HTMLDialogElement): () => void {
  const opener = document.activeElement as HTMLElement | null;
  // Unlike `show`, this leaves the focus with somebody who is typing.
  dialog.open = true;
  if (!isTextField(opener)) focusWithin(dialog);
  return () => {
    if (dialog.contains(document.activeElement) && !isTextField(opener)) opener?.focus();
  };
}

/** Never a button, which a second Enter would press; nor a field that would raise a touch keyboard. */
function focusWithin(dialog: HTMLDialogElement): void {
  const field = dialog.querySelector<HTMLElement>("input[type=text], input[type=password]");
  (field && !matchMedia("(pointer: coarse)").matches ? field : dialog).focus();
}
