const PROMISES = [
  {
    title: "A cap is never crossed",
    says: "A call reserves the most that it could cost before it starts. No balance goes below zero and no budget is passed, however many calls run at once.",
    link: ["/console#/keys", "Give a key a budget"],
  },
  {
    title: "One call, one charge, one receipt",
    says: "They are committed together, to the pico-dollar, and survive a crash. A provider that fails before it answers costs you nothing.",
    link: ["/models", "See the prices"],
  },
  {
    title: "No content at rest",
    says: "No prompt, answer or address can be read in any store or log. One list in the code says what is stored, and drives its deletion.",
    link: ["/keep", "Read that list"],
  },
  {
    title: "A stranger can check it",
    says: "Receipts are signed, and entered in a public log with the prices behind them. Both follow open standards.",
    link: ["/verify", "Check a receipt"],
  },
];

export function Promises() {
  return (
    <section class="section home-part">
      <h2>What it promises</h2>
      <div class="home-promises">
        {PROMISES.map(({ title, says, link: [href, words] }) => (
          <article key={title}>
            <h3>{title}</h3>
            <p class="faint small">{says}</p>
            <a class="small" href={href}>
              {words}
            </a>
          </article>
        ))}
      </div>
    </section>
  );
}
