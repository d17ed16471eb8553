// Model-labelled pairs, written blind: without sight of the matcher, its docs or its other pairs.
// The matcher was changed after their first run. docs/cache.md gives both results, so add none here.
import { pairs } from "./wording-pairs.ts";

export const BLIND_SAME = pairs(`
  What is the capital of France? ~ what's the capital of france
  What is the capital of France? ~ Tell me the capital of France
  What is the capital of France? ~ Can you tell me what the capital of France is?
  What is the capital of France? ~ What is France's capital?
  How do I reset my password? ~ How can I reset my password?
  How do I reset my password? ~ how to reset my password
  How do I reset my password? ~ Hi, how do I reset my password? Thanks!
  Explain photosynthesis. ~ Please explain photosynthesis
  Explain photosynthesis. ~ Could you explain photosynthesis to me?
  Who wrote Pride and Prejudice? ~ who wrote pride and prejudice
  Who wrote Pride and Prejudice? ~ Do you know who wrote Pride and Prejudice?
  What are your opening hours? ~ What are your opening hours please?
  Write a haiku about autumn. ~ Write me a haiku about autumn
  Write a haiku about autumn. ~ Can you write a haiku about autumn?
  I can't log in to my account ~ I cannot log in to my account.
  Why doesn't my code compile? ~ Why does my code not compile?
  What is 15% of 200? ~ What's 15% of 200
  Convert 5 miles to kilometres ~ Please convert 5 miles to kilometres.
  Give me three tips for better sleep ~ Give me 3 tips for better sleep
  List the planets of the solar system ~ List the planets in the solar system
  How tall is Mount Everest? ~ How tall is  Mount Everest ?
  How tall is Mount Everest? ~ I'd like to know how tall Mount Everest is.
  What is the boiling point of water? ~ WHAT IS THE BOILING POINT OF WATER
  What is the boiling point of water? ~ What is the boiling piont of water?
  Summarize the plot of Hamlet ~ Summarise the plot of Hamlet
  What's the difference between TCP and UDP? ~ What is the difference between TCP and UDP
  How do I reverse a list in Python? ~ In Python, how do I reverse a list?
  How do I reverse a list in Python? ~ how do you reverse a list in python
  What is your refund policy? ~ Hey, what’s your refund policy??
  When did World War II end? ~ When did World War II end
  Recommend a good science fiction book ~ Could you please recommend a good science-fiction book?
  What does HTTP stand for? ~ Tell me what HTTP stands for.
  Where is the Eiffel Tower? ~ Where's the Eiffel Tower located?
  How many ounces are in a pound? ~ How many ounces are there in a pound?
  Tell me a joke ~ Tell me a joke!
  Define entropy ~ Define entropy, please.
  ¿Cuál es la capital de España? ~ cuál es la capital de españa
  Wie spät ist es in Berlin? ~ wie spät ist es in Berlin
  日本の首都はどこですか？ ~ 日本の首都はどこですか
  What is the population of Canada? ~ Quick question: what is the population of Canada?
  Show me the ingredients for pancakes ~ What are the ingredients for pancakes?
  How do I cancel my subscription? ~ How do I cancel my subscription 🙏
`);

export const BLIND_DIFFERENT = pairs(`
  What is 12 times 13? ~ What is 12 times 14?
  What is 10 - 3? ~ What is 3 - 10?
  What is 1.5 squared? ~ What is 15 squared?
  What is -4 cubed? ~ What is 4 cubed?
  What is 5! ~ What is 5?
  What is 2+3? ~ What is 2*3?
  Round .5 to an integer ~ Round 5 to an integer
  Is 1,000 a prime? ~ Is 1.000 a prime?
  Give me three tips for sleep ~ Give me four tips for sleep
  Who was the first US president? ~ Who was the second US president?
  When did World War I end? ~ When did World War II end?
  What is x²? ~ What is x2?
  Convert 5 mW to watts ~ Convert 5 MW to watts
  Convert 100 Mb to bytes ~ Convert 100 MB to bytes
  Convert $50 to yen ~ Convert €50 to yen
  Name a fruit ~ Name the fruit
  Is it safe to eat raw chicken? ~ Is it unsafe to eat raw chicken?
  Which birds can fly? ~ Which birds can't fly?
  Foods to eat when pregnant ~ Foods not to eat when pregnant
  Give me a cake recipe with eggs ~ Give me a cake recipe without eggs
  I have a few friends. What does that say about me? ~ I have few friends. What does that say about me?
  No, delete it ~ No delete it
  Not all birds fly. True? ~ All birds do not fly. True?
  Is a == b true? ~ Is a != b true?
  What does !x mean? ~ What does x mean?
  Convert Celsius to Fahrenheit ~ Convert Fahrenheit to Celsius
  Who is the president of France? ~ Who was the president of France?
  What is the capital of Austria? ~ What is the capital of Australia?
  Who does Alice love? ~ Who loves Alice?
  Can I take ibuprofen? ~ Should I take ibuprofen?
  What is my name? ~ What is your name?
  Translate to French: please sit down ~ Translate to French: sit down
  Translate 'thank you' into German ~ Translate 'hello' into German
  How do you say hello ~ How do you say thanks
  Fix the grammar: he is a engineer ~ Fix the grammar: he is an engineer
  What is vitamin A good for? ~ What is vitamin good for?
  Tell me about Turkey ~ Tell me about turkey
  What is C++? ~ What is C#?
  Tell me a joke ~ What is a joke?
  Can you swim? ~ Swim
  Tell me the truth ~ What is the truth?
  What does ls -r do? ~ What does ls -R do?
  ¿Es seguro beber agua del grifo? ~ ¿No es seguro beber agua del grifo?
  Let's eat, grandma. Who is eaten? ~ Let's eat grandma. Who is eaten?
`);
