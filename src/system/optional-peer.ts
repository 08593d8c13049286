import { UsageError } from "../model/errors.ts";

/** Loads what needs packages that a plain install leaves out, or says how to get them. */
export async function withPeers<Loaded>(
  feature: string,
  packages: string[],
  load: () => Promise<Loaded>,
): Promise<Loaded> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const isMissing = code?.endsWith("MODULE_NOT_FOUND") && packages.some((name) => message.includes(`'${name}'`));
    if (!isMissing) throw error;
    throw new UsageError(`${feature} needs ${packages.join(" and ")}. Install with: npm install ${packages.join(" ")}`);
  }
}
