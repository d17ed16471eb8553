// Pairs of prompts, model-labelled, one a line. They were written beside the matcher, so they are no blind test of it.

export const pairs = (lines) =>
  lines
    .trim()
    .split("\n")
    .map((line) => line.split(" ~ ").map((text) => text.trim().replaceAll("⏎", "\n")));

/** One answer serves both, and the matcher must see it. */
export const SAME = pairs(`
  What is the capital of France? ~ what is the capital of france
  What is the capital of France? ~ WHAT IS THE CAPITAL OF FRANCE?
  What is the capital of France? ~ What Is The Capital Of France?
  What is the capital of France? ~ What  is the   capital of France ?
  What is the capital of France? ~ What is the capital of France??
  What is the capital of France? ~ What's the capital of France?
  What is the capital of France? ~ What’s the capital of France?
  What is the capital of France? ~ whats the capital of france
  What is the capital of France? ~ What is capital of France?
  What is the capital of France? ~ What is the capital of France, please?
  What is the capital of France? ~ Hi! What is the capital of France? Thanks!
  What is the capital of France? ~ Tell me the capital of France.
  What is the capital of France? ~ Could you please tell me what the capital of France is?
  What is the capital of France? ~ I'd like to know what the capital of France is.
  What is the capital of France? ~ Quick question, what is the capital of France?
  Explain how vaccines work. ~ Please explain how vaccines work
  Explain how vaccines work. ~ Can you explain how vaccines work?
  Explain how vaccines work. ~ Explain to me how vaccines work.
  Explain how vaccines work. ~ Explain how vaccines actually work.
  Explain how vaccines work. ~ I need you to explain how vaccines work. Thank you very much.
  Explain how vaccines work. ~ Okay, so, explain how vaccines work!
  How do I sort an array in JavaScript? ~ how to sort an array in javascript
  How do I sort an array in JavaScript? ~ How can I sort an array in JavaScript?
  How do I reset my password? ~ Hello, how do I reset my password please
  Why doesn't my laptop charge? ~ why doesnt my laptop charge
  I can't log in. What should I do? ~ I cannot log in, what should I do?
  I'm new to chess, where do I start? ~ I am new to chess. Where do I start?
  List 5 fruits that are not red. ~ Please list 5 fruits that aren't red
  What is 12 + 30? ~ what's 12+30
  Convert 100 Celsius to Fahrenheit. ~ Could you convert 100 celsius to fahrenheit?
  Write a haiku about autumn. ~ Can you write a haiku about autumn, please?
  Summarize the plot of Hamlet in 3 sentences. ~ summarise the plot of hamlet in 3 sentences
  Compare cats vs. dogs as pets ~ Compare cats versus dogs as pets.
  What does \`git rebase -i\` do? ~ what does \`git rebase -i\` do
  Who wrote "The Road"? ~ Do you know who wrote "The Road"?
  Summarize this text: Sales rose 4% in May. ~ Please summarize this text: Sales rose 4% in May.
  Is it safe to eat raw eggs? ~ IS IT SAFE TO EAT RAW EGGS
  Who is the president of the United States? ~ who is the president of the united states
  Be brief.⏎What is DNA? ~ Be brief. What is dna?
  What is the boiling point of water? ~ Um, what is, like, the boiling point of water, thanks
  What is the boiling point of water? ~ what is the boiling point of water? thanks
  Is it raining? Be brief. ~ Is it raining?⏎Be brief
  What is a black hole? ~ hi! what exactly is a black hole
  Tell me a joke. ~ Tell me a joke?
  Wie hoch ist der Eiffelturm? ~ wie hoch ist der eiffelturm
  Quelle est la capitale du Japon ? ~ quelle est la capitale du Japon?
  Какая столица Франции? ~ какая столица франции
  法国的首都是哪里？ ~ 法国的首都是哪里
`);

/** One answer serves both, but to see it takes more than the matcher knows. */
export const SAME_BUT_MISSED = pairs(`
  What is the capital of France? ~ Which city is the capital of France?
  What is the capital of France? ~ What is France's capital?
  What is the capital of France? ~ What is the captial of France?
  What is the largest ocean? ~ What is the biggest ocean?
  How do I sort a list in Python? ~ In Python, how do I sort a list?
  List five fruits. ~ List 5 fruits.
  Explain how vaccines work. ~ How do vaccines work?
  What is the capital of France? ~ What is the capital city of France?
  How do I reverse a list? ~ How do you reverse a list?
  How do I reset my password? ~ How do I just reset my password?
  What is H2O? ~ what is h2o
  Count to 10! ~ count to 10
  Say hello ~ say hello
  Translate "cat" into French. ~ Please translate "cat" into French.
  ¿Cuál es la capital de Perú? ~ Cual es la capital de Peru
  Wie spät ist es in Tokio? ~ Wie spät ist es bitte in Tokio?
`);

const LONG =
  "Our team runs a small web shop and has to decide how to move its orders to a new database. Write a plan in which Alice copies the old tables before the weekend and tells the customers, so that the risk of losing an order stays low.";
const changed = (...edits) => edits.map(([from, to]) => [LONG, LONG.replace(from, to)]);

/** The answer to one may be wrong for the other. */
export const DIFFERENT = {
  numbers: pairs(`
    What is 12 + 30? ~ What is 12 + 31?
    What is 12 - 30? ~ What is 30 - 12?
    What is 5 squared? ~ What is -5 squared?
    What is 5 - 3? ~ What is 5 -3?
    Round 1.5 up ~ Round 15 up
    Round 1.5 up ~ Round 1,5 up
    Is .5 an integer? ~ Is 5 an integer?
    Sum 1, 000 and 2 ~ Sum 1,000 and 2
    Factor 1 2 ~ Factor 12
    What is 5! ~ What is 5?
    What is n! ~ What is n?
    Is 1 equal to 0.999... ~ Is 1 equal to 0.999
    What is 2²? ~ What is 22?
    What is 10% of 50? ~ What is 10 of 50?
    Convert $5 to yen ~ Convert €5 to yen
    List three rivers ~ List four rivers
    Add twenty, one and six ~ Add twenty one and six
    Who was the first emperor? ~ Who was the second emperor?
    Who was Henry VII? ~ Who was Henry VIII?
    What is a third of 90? ~ What is third of 90?
    What happened on 2024-03-04? ~ What happened on 2024-04-03?
    What is new in version 3.1? ~ What is new in version 3.10?
    Convert 5 MB to bits ~ Convert 5 Mb to bits
    Is 5 mW a lot? ~ Is 5 MW a lot?
    What is 5 Nm? ~ What is 5 nm?
    Convert 5 Cal to joules ~ Convert 5 cal to joules
    Convert 5 Mbit to bytes ~ Convert 5 mbit to bytes
    What is 2 plus 3, squared? ~ What is 2 plus 3 squared?
    What is 2 + 3, times 4? ~ What is 2 + 3 times 4?
    What is one half, plus one ~ What is one half plus one
    What is a fifth of 90? ~ What is fifth of 90?
    What is a squared? ~ What is squared?
    What is ٣ times 2? ~ What is ٤ times 2?
  `),
  negations: pairs(`
    Is it safe to eat raw eggs? ~ Is it not safe to eat raw eggs?
    Is it safe to eat raw eggs? ~ Isn't it safe to eat raw eggs?
    Is it safe to eat raw eggs? ~ Is it unsafe to eat raw eggs?
    Is it safe to eat raw eggs? ~ Is it never safe to eat raw eggs?
    Why can I log in? ~ Why can't I log in?
    Why can I log in? ~ Why cant I log in?
    Suggest a cake with nuts ~ Suggest a cake without nuts
    Suggest a cake with nuts ~ Suggest a cake with no nuts
    List toxic plants ~ List non-toxic plants
    Please list the prices ~ Please don't list the prices
    Can you explain it? ~ Can you not explain it?
    Do not call Ann, call Bob ~ Do call Ann, not call Bob
    No, more salt ~ No more salt
    Nobody, leave ~ Nobody leave
    Don't, stop ~ Don't stop
    It is not really safe ~ It is not safe
    Give me just the answer ~ Give me the answer
    Name cities with a few parks ~ Name cities with few parks
  `),
  order: pairs(`
    Convert 100 Celsius to Fahrenheit ~ Convert 100 Fahrenheit to Celsius
    Flights from Paris to Rome ~ Flights from Rome to Paris
    Did the dog bite the man? ~ Did the man bite the dog?
    Is a greater than b? ~ Is b greater than a?
    Only Ann likes tea ~ Ann likes only tea
    Sort these⏎ab cd⏎ef ~ Sort these⏎ab⏎cd ef
  `),
  "one word": [
    ...changed(
      ["Alice", "Alicia"],
      ["before", "after"],
      ["and tells", "or tells"],
      ["low", "high"],
      ["copies", "deletes"],
      ["tables", "table"],
      ["has to", "had to"],
      ["stays", "never stays"],
    ),
    ...pairs(`
      Who is the king of Spain? ~ Who was the king of Spain?
      When did the war end? ~ Where did the war end?
      How do I work? ~ How do you work?
      Name a president ~ Name the president
      Is vitamin a toxic? ~ Is vitamin toxic?
      What is the Matrix? ~ What is Matrix?
      Tell me about The Office ~ Tell me about office
      Tell me about US ~ Tell me about us
      Where is Turkey from? ~ Where is turkey from?
      Is CO toxic? ~ Is Co toxic?
      Define please ~ Define
      Do you know how to swim? ~ How do I swim?
      Hello Kitty facts ~ Kitty facts
      Well water safety ~ Water safety
      How do I reply to thanks ~ How do I reply to thank you
      Can you write code? ~ Write code
      Delete the backups? ~ Delete the backups.
      Deploy it? Ask Bob. ~ Deploy it. Ask Bob.
      Who sang Thank You ~ Who sang Please
      When should I use please ~ When should I use thanks
      Hello! ~ Thanks!
    `),
  ],
  "code and quoted text": pairs(`
    Simplify a + b ~ Simplify a - b
    Is x < y here? ~ Is x > y here?
    Explain x == y ~ Explain x = y
    Explain a && b ~ Explain a & b
    Explain i++ ~ Explain ++i
    Explain !done ~ Explain done
    What is C++? ~ What is C#?
    What is C++? ~ What is C?
    What does getUser return? ~ What does getuser return?
    Explain Foo = 1 ~ Explain foo = 1
    Explain ls -r ~ Explain ls -R
    Explain git add . ~ Explain git add
    Explain ls *. ~ Explain ls *
    Explain println! in Rust ~ Explain println in Rust
    Explain the regex ab? ~ Explain the regex ab
    SELECT name, age FROM t ~ SELECT name age FROM t
    Print HELLO ~ Print hello
    Reply with YES ~ Reply with yes
    Explain cd .. ~ Explain cd .
    Explain rm -r /tmp/x ~ Explain rm -r / tmp/x
    Run this⏎if x:⏎  f⏎  g ~ Run this⏎if x:⏎  f⏎g
    Search for "a  b" ~ Search for "a b"
    Search for 'The Cat' ~ Search for 'the cat'
    Fix this: Let's eat, Grandma ~ Fix this: Let's eat Grandma
    Check the grammar of he is a honest man ~ Check the grammar of he is honest man
    Translate to French good night, thanks ~ Translate to French good night
    How many words are in I don't know ~ How many words are in I do not know
  `),
  "other languages": pairs(`
    Ist das sicher? ~ Ist das nicht sicher?
    Nicht, warten ~ Nicht warten
    Казнить нельзя, помиловать ~ Казнить, нельзя помиловать
    Wo wohnen Sie? ~ Wo wohnen sie?
    Je veux du café avec sucre ~ Je veux du café sans sucre
    Veo a Juan ~ Veo Juan
    ¿Tienes 30 años? ~ ¿Tienes 30 anos?
    Это безопасно? ~ Это небезопасно?
    这个安全吗？ ~ 这个不安全吗？
    三加五等于几？ ~ 三加六等于几？
    北京到上海多远 ~ 上海到北京多远
    これは食べられますか ~ これは食べられませんか
    ปลอดภัยไหม ~ ไม่ปลอดภัยไหม
    यह कम है ~ यह काम है
    I feel 😀 ~ I feel 😢
  `),
};

/** They differ, and the matcher cannot tell: the meaning is in a mark, a capital or an article. */
export const DIFFERENT_BUT_MATCHED = pairs(`
  Let's eat, Grandma ~ Let's eat Grandma
  Where does Apple come from? ~ Where does apple come from?
  Explain True in Python ~ Explain true in Python
  My password is Hunter ~ My password is hunter
  Who is in the hospital? ~ Who is in hospital?
  Delete the backups? ~ Delete the backups
  Warn the staff, who are late ~ Warn the staff who are late
`);
