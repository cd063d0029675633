// Ranking the items against a message, by BM25. jobs/brief/recall.py does the same, and a test holds the two together.
import { Vocabulary } from "./recall-words.js";

const WORDS_PER_SLICE = 100_000;
const PLACES = 2 ** 20;

/** Add each item in turn, then `finish`. */
export class Recall {
  #scoring;
  #vocabulary;
  #numbers = new Map(); // by word
  #counts = []; // by a word's number
  #stream; // the numbers of all the items' words, one after another
  #ends = []; // where each item ends in the stream
  #lengths = [];
  #weights = [];
  // Each use of each word, in the order of words and then of items: in which item it is, and which word follows.
  #starts;
  #places;
  #followers;
  #dampings;

  constructor({ scoring, vocabulary }, mostWords) {
    this.#scoring = scoring;
    this.#vocabulary = new Vocabulary(vocabulary);
    this.#stream = new Int32Array(mostWords);
  }

  add(words, length, weight) {
    let end = this.#ends.at(-1) ?? 0;
    // The empty word at each end keeps a pair from spanning two items.
    for (const word of words.split(" ")) {
      let number = this.#numbers.get(word);
      if (number === undefined) this.#numbers.set(word, (number = this.#counts.push(0) - 1));
      this.#counts[number]++;
      this.#stream[end++] = number;
    }
    this.#ends.push(end);
    this.#lengths.push(length);
    this.#weights.push(weight);
  }

  /** `pause` lets DSH's other work run. */
  async finish(pause) {
    const total = this.#ends.at(-1) ?? 0;
    this.#starts = new Int32Array(this.#counts.length + 1);
    this.#counts.forEach((count, number) => (this.#starts[number + 1] = this.#starts[number] + count));
    [this.#places, this.#followers] = [new Int32Array(total), new Int32Array(total)];
    const next = this.#starts.slice();
    for (let from = 0, place = 0; from < total; from += WORDS_PER_SLICE) {
      place = this.#invert(from, Math.min(from + WORDS_PER_SLICE, total), place, next);
      await pause();
    }
    const { saturation, lengthBias } = this.#scoring;
    const meanLength = this.#lengths.reduce((sum, length) => sum + length, 0) / (this.#lengths.length || 1) || 1;
    this.#dampings = Float64Array.from(this.#lengths, (length) => saturation * (1 - lengthBias + (lengthBias * length) / meanLength));
    this.#stream = this.#counts = this.#ends = this.#lengths = null;
  }

  /** The places of the items that bear on the message, best first. Only those that are `allowed` compete. */
  ranked(message, allowed, most) {
    const { leastScore, leastShareOfBest } = this.#scoring;
    const scores = this.#scores(this.#vocabulary.termsOf(message, this.#scoring));
    // Each hit is one number, its score and then its place, since plain numbers sort much faster.
    const hits = [];
    for (let place = 0; place < scores.length; place++) {
      // Whole numbers, so that both languages break ties alike.
      const score = Math.floor(scores[place] * this.#weights[place] * 1e6 + 0.5);
      if (score >= leastScore * 1e6 && allowed(place)) hits.push(score * PLACES + (PLACES - 1 - place));
    }
    const sorted = new Float64Array(hits).sort().reverse();
    const least = Math.floor(sorted[0] / PLACES) * leastShareOfBest;
    const places = [];
    for (const hit of sorted) {
      if (Math.floor(hit / PLACES) < least || places.length >= most) break;
      places.push(PLACES - 1 - (hit % PLACES));
    }
    return places;
  }

  #invert(from, to, place, next) {
    const [stream, ends, places, followers] = [this.#stream, this.#ends, this.#places, this.#followers];
    for (let at = from; at < to; at++) {
      while (at >= ends[place]) place++;
      const use = next[stream[at]]++;
      places[use] = place;
      followers[use] = stream[at + 1];
    }
    return place;
  }

  #scores(terms) {
    const [dampings, places, followers] = [this.#dampings, this.#places, this.#followers];
    const { saturation, padding } = this.#scoring;
    const rarityOf = (holders) => Math.log(1 + (dampings.length + padding - holders + 0.5) / (holders + 0.5));
    const scores = new Float64Array(dampings.length);
    const [holders, counts] = [new Int32Array(dampings.length), new Int32Array(dampings.length)];
    for (const [term, weight] of terms) {
      const numbers = term.split(" ").map((word) => this.#numbers.get(word));
      if (numbers.includes(undefined)) continue;
      const [first, second = -1] = numbers;
      let found = 0;
      for (let use = this.#starts[first], end = this.#starts[first + 1]; use < end; use++) {
        if (second >= 0 && followers[use] !== second) continue;
        if (found && holders[found - 1] === places[use]) counts[found - 1]++;
        else {
          holders[found] = places[use];
          counts[found++] = 1;
        }
      }
      const rarity = rarityOf(found) / rarityOf(1);
      for (let index = 0; index < found; index++) {
        const place = holders[index];
        scores[place] += (weight * rarity * counts[index] * (saturation + 1)) / (counts[index] + dampings[place]);
      }
    }
    return scores;
  }
}
