import { SignedIn } from "../api/session.tsx";
import { AppShell } from "../ui/app-shell.tsx";
import { mount } from "../ui/page.tsx";
import { SCREENS } from "./screens.ts";
import "./operator.css";

mount(
  <SignedIn as="operator" title="Sign in as the operator">
    <AppShell name="Operator" screens={SCREENS} />
  </SignedIn>,
);
