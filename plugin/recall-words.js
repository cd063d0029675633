// Reading a message as jobs/brief/vocabulary.py reads entries, by the tables that come with the index.
const BREAK = "|";
const FILLER = "-";
const BREAKS = ",.;:!?()。、\n";
const WEEK = /星期|礼拜/g;
const ENGLISH = /^[a-z]{3,30}$/;

export class Vocabulary {
  constructor({ traditional, simplified, unspaced, whole, endings, phrases }) {
    const replacements = [...simplified];
    this.simplified = new Map([...traditional].map((character, index) => [character, replacements[index]]));
    this.character = new RegExp(`^[${unspaced}]`, "u");
    this.word = new RegExp(`[${unspaced}]|(?:(?![${unspaced}])[\\p{L}\\p{N}])+|[${BREAKS}]`, "gu");
    this.whole = new Set(whole);
    this.endings = endings.map(([pattern, replacement]) => [new RegExp(pattern), replacement.replace("\\", "$")]);
    this.phrases = new Map(Object.entries(phrases));
    // For each word, the length of the longest phrase that it opens.
    this.longest = new Map();
    for (const phrase of this.phrases.keys()) {
      const words = phrase.split(" ");
      this.longest.set(words[0], Math.max(words.length, this.longest.get(words[0]) ?? 0));
    }
  }

  /** Words, pairs of characters and topics, each with its weight. */
  termsOf(message, scoring) {
    const words = this.#wordsOf(ends(message, scoring.messageChars / 2));
    const terms = new Map();
    for (let start = 0; start < words.length; ) {
      const [length, meanings] = this.#phraseAt(words, start);
      if (meanings.includes(FILLER)) words.fill(BREAK, start, start + length);
      else for (const topic of meanings) terms.set(topic, scoring.topic).set(`~${topic.slice(1)}`, scoring.relatedTopic);
      start += length;
    }
    words.forEach((word, index) => {
      if (word === BREAK) return;
      const isCharacter = this.character.test(word);
      terms.set(word, isCharacter ? scoring.character : scoring.word);
      const following = words[index + 1] ?? BREAK;
      if (isCharacter && this.character.test(following)) terms.set(`${word} ${following}`, scoring.pair);
    });
    return terms;
  }

  #wordsOf(text) {
    const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
    const simplified = Array.from(plain, (character) => this.simplified.get(character) ?? character).join("");
    return (simplified.replace(WEEK, "周").match(this.word) ?? []).map((word) => this.#stem(word));
  }

  #stem(word) {
    if (BREAKS.includes(word)) return BREAK;
    if (!ENGLISH.test(word) || this.whole.has(word)) return word;
    return this.endings.reduce((stem, [pattern, replacement]) => stem.replace(pattern, replacement), word);
  }

  #phraseAt(words, start) {
    for (let length = Math.min(this.longest.get(words[start]) ?? 0, words.length - start); length > 0; length--) {
      const meanings = this.phrases.get(words.slice(start, start + length).join(" "));
      if (meanings) return [length, meanings];
    }
    return [1, []];
  }
}

/** The first and last `half` characters, counted as Python counts them. */
function ends(message, half) {
  if (message.length <= 2 * half || (message.length <= 4 * half && [...message].length <= 2 * half)) return message;
  return [...[...message.slice(0, 2 * half)].slice(0, half), "\n", ...[...message.slice(-2 * half)].slice(-half)].join("");
}
