/** What one node may say while it runs. Its notes are in the Issue's record, and each message costs a session. */
export const MAX_NOTES = 5;
export const MAX_MESSAGES = 3;
export const MAX_SAID = 500;
