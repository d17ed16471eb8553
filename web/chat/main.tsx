import { SignedIn } from "../api/session.tsx";
import { mount } from "../ui/page.tsx";
import { App } from "./views/app.tsx";

mount(
  <SignedIn as="customer" title="Sign in to chat">
    <App />
  </SignedIn>,
);
