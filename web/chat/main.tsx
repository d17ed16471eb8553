import { SignedIn } from "../api/session.tsx";
import { mount } from "../ui/page.tsx";
import { installShell } from "./shell/install.ts";
import { OfflineNotice } from "./shell/offline.tsx";
import { App } from "./views/app.tsx";

mount(
  <>
    <OfflineNotice />
    <SignedIn as="customer" title="Sign in to chat">
      <App />
    </SignedIn>
  </>,
);
installShell();
