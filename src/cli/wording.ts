export * from "../formats/wording.ts";
