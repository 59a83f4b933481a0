import { HOST, LEAD, nameKey, PERSON, ROOT } from "../../types/name.js";
import { type Place, Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";

export const REVIEW_SUFFIX = ".review";
const LONGEST = 64;
const RESERVED = [ROOT, LEAD, PERSON, HOST, "*"];

/** The name as it is stored, if a task or a member may have it. */
export function checkName(given: string, place?: Place): string {
  const name = given.normalize("NFC").trim();
  const refuse = (why: string): Refusal =>
    new Refusal("bad_name", `The name ${JSON.stringify(head(name, LONGEST))} ${why}. Choose another.`, place);

  if (name === "") throw refuse("is empty");
  if ([...name].length > LONGEST) throw refuse(`is longer than ${LONGEST} characters`);
  if (/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(name)) throw refuse("holds a control character");
  if (RESERVED.includes(nameKey(name))) throw refuse(`is reserved (as are ${RESERVED.join(", ")})`);
  if (nameKey(name).endsWith(REVIEW_SUFFIX)) throw refuse(`ends in ${REVIEW_SUFFIX}, which is reserved for reviewers`);
  return name;
}
