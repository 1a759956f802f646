const PRAISE =
  /^(lgtm|thanks?|thx|ty|cheers|good|great|nice|perfect|awesome|excellent|approved|ship|\+1|👍|🎉|🚀|🙏|❤|✅|💯|👏)$/u;
const FILLER = /^(looks?|this|that|it|all|to|me|you|now|work|job|so|very|much|many|a|lot|and)$/;

/** Whether a comment only thanks or praises, so that no session need read it. */
export function isRemark(text: string): boolean {
  const words = text.toLowerCase().match(/@[\w-]+|\+1|[\p{L}\p{N}]+|[\p{Extended_Pictographic}?？`<[]/gu) ?? [];
  const said = words.filter((word) => !word.startsWith('@'));
  return said.some((word) => PRAISE.test(word)) && said.every((word) => PRAISE.test(word) || FILLER.test(word));
}

/** Whether a comment speaks to Control: by a mention of its account, or by its name at the start of a line. */
export function addressesControl(text: string, login: string): boolean {
  const own = text.replace(/^\s*>.*/gm, '').toLowerCase();
  const names = ['control', login.toLowerCase().replace(/\[bot\]$/, '')];
  const mentions = own.match(/(?<!\w)@[\w-]+/g) ?? [];
  return mentions.some((mention) => names.includes(mention.slice(1))) || /^\s*control\s*[,:]/m.test(own);
}
