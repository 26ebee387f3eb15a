/** Where `label` serves its page, if that port is free. */
export const USUAL_PORT = 8009;
