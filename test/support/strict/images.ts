import { imageDimensionsFromData } from "image-dimensions";
import { type Body, demand } from "./rules.js";

export interface ImageRules {
  /** The status and words with which a model that takes no images refuses one. */
  none?: [status: number, message: string];
  most?: number;
}

/** Each image in a body of any of the four protocols, as a data URL. */
function urlsIn(value: Body): string[] {
  if (typeof value !== "object" || !value) return [];
  if (value.type === "image") return [`data:${value.source.media_type};base64,${value.source.data}`];
  if (value.type === "image_url") return [value.image_url.url];
  if (value.type === "input_image") return [value.image_url];
  if (value.inlineData) return [`data:${value.inlineData.mimeType};base64,${value.inlineData.data}`];
  return Object.values(value).flatMap(urlsIn);
}

/** What every provider demands of images. Gives the base64 of each. */
export function checkImages(body: Body, { none, most = 100 }: ImageRules): string[] {
  const urls = urlsIn(body.messages ?? body.input ?? body.contents);
  demand(!none || urls.length === 0, none?.[1] ?? "", none?.[0]);
  demand(urls.length <= most, `Exceeded maximum number of images (${most}) allowed in the request.`);
  return urls.map((url) => {
    const [, type, data = ""] = /^data:image\/(\w+);base64,([\w+/=]+)$/.exec(url) ?? [];
    const found = imageDimensionsFromData(Buffer.from(data, "base64"));
    demand(found && found.type === type, "Could not process image");
    demand(data.length <= 5 * 2 ** 20, "image exceeds 5 MB maximum");
    demand(Math.max(found.width, found.height) <= 8000, "At least one of the image dimensions exceed max allowed size");
    return data;
  });
}
