import { SignedIn } from "../api/session.tsx";
import { AppShell } from "../ui/app-shell.tsx";
import { mount } from "../ui/page.tsx";
import { SCREENS } from "./screens.ts";

mount(
  <SignedIn as="customer" title="Sign in to the console">
    <AppShell name="Console" screens={SCREENS} />
  </SignedIn>,
);
