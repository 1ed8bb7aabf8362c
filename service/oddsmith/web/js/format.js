// Numbers as a person reads them.

const LONGEST_FRACTION = 44;

export function number(value, digits = 6) {
  if (value == null) return "–";
  const size = Math.abs(Number(value));
  if (typeof value !== "bigint" && size && (size < 1e-5 || size >= 1e15)) {
    return Number(value.toPrecision(3)).toExponential().replace("+", "").replaceAll("-", "−");
  }
  const whole = Number.isInteger(size) || size >= 10 ** digits;
  const rounding = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString("en", rounding).replace("-", "−");
}

/** Never rounded to certainty. What is too small for a percentage is given as a plain probability. */
export function percent(probability, digits = 4) {
  if (probability == null) return "–";
  if (probability > 0 && probability < 5e-7) return number(probability, 3);
  const text = number(100 * probability, digits);
  if (text !== "100" || probability === 1) return `${text}%`;
  return digits < 8 ? percent(probability, digits + 1) : ">99.999999%";
}

export function oneIn(probability) {
  return probability > 1e-300 && probability < 0.2 ? `1 in ${number(1 / probability, 3)}` : "";
}

/** A probability from its logarithm, which reaches below the range of a double. */
export function fromLog10(log10) {
  const exponent = Math.floor(log10);
  return exponent > -300 ? percent(10 ** log10) : `${number(10 ** (log10 - exponent), 3)}e−${-exponent}`;
}

/** A column's value in a row. */
export function cellText({ values, log10, format = number }, row) {
  return log10?.[row] == null ? format(values[row]) : fromLog10(log10[row]);
}

/** An exact value, with the middle left out of each part that is too long to read. */
export function fraction(text) {
  if (text.length <= LONGEST_FRACTION) return text;
  const shorten = (part) => (part.length > 11 ? `${part.slice(0, 5)}…${part.slice(-5)}` : part);
  return text.split("/").map(shorten).join("/");
}

/** A number that the API may have written as text, such as "18/37". */
export function toNumber(value) {
  const [above, below = 1] = String(value).split("/");
  return above / below;
}
