/** The text of a stylesheet, or of a browser script with its imports bundled. See rolldown.config.ts. */
declare module "*?inline" {
  const text: string;
  export default text;
}
