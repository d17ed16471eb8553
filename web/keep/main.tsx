// The Worker writes /keep whole, so that it can be read without script. This adds the frame, the search and the proof.
import { Loaded, useLoad } from "../ui/load.tsx";
import { Footer, Masthead, mount } from "../ui/page.tsx";
import { Steps } from "../ui/steps.tsx";
import { Search } from "./search.tsx";
import "./keep.css";

function Proof({ sha256 }: { sha256: string }) {
  const verdict = useLoad(async () => (await import("./proof.ts")).proveInventory(sha256));
  return <Loaded from={verdict}>{({ steps }) => <Steps steps={steps} />}</Loaded>;
}

document.getElementById("proof")?.replaceChildren();
mount(<Masthead />, "masthead");
mount(<Proof sha256={document.getElementById("sha256")?.textContent ?? ""} />, "proof");
mount(<Search />, "search");
mount(<Footer />, "footer");
