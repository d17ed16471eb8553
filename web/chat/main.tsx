import { Heading, mount, Page } from "../ui/page.tsx";

mount(
  <Page>
    <Heading title="Waybill" />
  </Page>,
);
