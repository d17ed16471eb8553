// What the near matcher knows of English. A word that is not here is never dropped or replaced.
// The phrases are matched in words that are one space apart, where "," stands for any pause.

const setOf = (words: string) => new Set(words.split(" "));

/** A prompt with one of these may be about its own wording, so that no detail of it is safe to ignore. */
export const ABOUT_WORDING = new RegExp(
  [
    "translat|gramma|spell|punctuat|proofread|capitali[sz]|rewrit|rephras|paraphras|palindrom|anagram",
    "(?:upper|lower)[ -]?case|verbatim|repeat|regex|base64",
    "(?:typos?|correct|say|echo|print|encode|backwards|polite|rude)\\b",
    "(?:reply|respond|answer) with|the (?:word|phrase|string|letter)\\b",
    "(?:many|count|count the|number of) (?:words|letters|characters|vowels|syllables)",
  ]
    .map((cues) => `\\b(?:${cues})`)
    .join("|"),
  "i",
);

/** Another word with other capitals: names, and units such as mW and MW. */
export const CASE_MATTERS =
  /^(?:us|it|who|co|led|aids|ram|polish|turkey|china|march|may|august|sie|ihr|[b-hj-z]|[kmgtpn]i?(?:b|bps|w|wh|v|j|m|hz|pa|s|g|l))$/i;

/** With the commonest of other languages, whose commas would otherwise be ignored. */
export const NEGATIONS = setOf(
  "no nope not never none nobody nothing neither nor without non pas nein nicht não nunca nee niet nie не нет нельзя",
);

export const NUMBER_WORD =
  /^(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|\w+illion|half|third|quarter|(?:four|fif|six|seven|eigh|nin|ten|twelf|\w+teen|\w+tie|hundred|thousand)th)s?$/;

/** After these, "a" is an article. After others it may be a name, as in "vitamin a". */
export const BEFORE_ARTICLE = setOf(
  "is are was of in on to for with from about me write make create explain",
);
/** Before these an article changes the meaning, as in "a few", or is a variable, as in "a plus b". */
export const AFTER_ARTICLE = setOf(
  "few little most next last number second and or plus minus times over squared cubed",
);

export const CONTRACTIONS: [RegExp, string][] = [
  [/^can(?:no|')t$/i, "can not"],
  [/^won't$/i, "will not"],
  [/^(do|does|did|is|are|was|were|has|have|had|could|should|would)n'?t$/i, "$1 not"],
  [/^(what|who|where|when|why|how|that|there|here|it|he|she)'s$/i, "$1 is"],
  [/^(what)s$/i, "$1 is"],
  [/^i'm$/i, "i am"],
  [/^(\w+)'re$/i, "$1 are"],
  [/^(\w+)'ve$/i, "$1 have"],
  [/^(\w+)'ll$/i, "$1 will"],
  [/^(i|we)'d$/i, "$1 would"],
];

const ASKS = "what|which|who|where|when|why|how";
const QUESTIONS = `${ASKS}|is|are|was|were|do|does|did|can|could|should|would|will`;
const ORDERS =
  "explain|tell|describe|define|summari[sz]e|give|show|list|name|suggest|recommend|compare|calculate|convert";
const COURTESIES =
  "(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|ok|okay|so|well|um|please|pls|kindly|excuse me|quick question";
const THANKS = "(?:many thanks|thanks|thank you|thx)(?: a lot| so much| very much| in advance)?";

/** After these, a closing "please" is what the prompt is about. */
const BEFORE_NOUN = "to|of|for|about|with|a|the|my|and|or|is|give|like|use|write";

export const GREETING = /^(?:hi|hello|hey|there)!$/i;
export const SIGN_OFF = /^(?:many|thanks?|thx|please|pls)\b/i;
export const REQUEST_FORM = new RegExp(`^(?:${QUESTIONS}|${ORDERS}) `, "i");

/** In order. A courtesy goes only where a request follows it, so "Hello Kitty" stays whole. */
export const REWORDINGS = (
  [
    // Thanks with no pause before them may be a title, as in "who sang Thank You".
    [`(?= )(?<= \\S+)(?: , ${THANKS}|(?: ,|(?<! (?:${BEFORE_NOUN}))) (?:please|pls)){1,3}$`, ""],
    [" , (?:um|uh|like|you know) , ", " , "],
    [`^(?:(?:${COURTESIES})(?: ,)? ){1,4}(?=(?:${QUESTIONS}|${ORDERS}|write|make|create|find|help|i) )`, ""],
    // Without "please" or one of these verbs, it may be a question about what the model can do.
    [
      `^(?:can|could|would|will) you (?:(?:please|kindly) |(?:just )?(?=(?:${ORDERS}|write (?:an?|me)) ))`,
      "",
    ],
    ["^i (?:would like|want|need) you to ", ""],
    [
      `^(?:i (?:would like|want|need) to know|i was wondering|do you know(?! how to))(?: ,)? (?=(?:${ASKS}) )`,
      "tell me ",
    ],
    ["^tell me (what|who|where|how (?:tall|old|big|far|long|high)) ([^,]+) (is|are|was|were)$", "$1 $3 $2"],
    [`^tell me(?: ,)? (?=(?:${ASKS}) )`, ""],
    ["^tell me (?=the \\w+ of )", "what is "],
    [`^(${ASKS}) exactly `, "$1 "],
    ["^how (?:can i|to) ", "how do i "],
    ["^(how many \\w+ are) there (?=in )", "$1 "],
    ["^(explain|describe) to me ", "$1 "],
    ["^write me (?=an? )", "write "],
    ["^summarise ", "summarize "],
    [" vs(?: ,)? ", " versus "],
  ] as const
).map(([pattern, replacement]) => [new RegExp(pattern, "i"), replacement] as const);
