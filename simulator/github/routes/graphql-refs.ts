import type { Caller } from '../http/caller.ts';
import { isOnPushList } from '../model/mergeability.ts';
import { protectionOf } from '../model/rules.ts';
import type { Repository } from '../model/types.ts';
import type { Json } from '../render/account.ts';

/** A branch, with the part of its classic protection that needs no admin to read. */
export function refField(repo: Repository, { account }: Caller): Json {
  return {
    ref({ qualifiedName }: { qualifiedName: string }) {
      if (!repo.refs.has(qualifiedName)) return null;
      const branch = qualifiedName.replace(/^refs\/heads\//, '');
      const rules = protectionOf(repo, branch);
      return {
        refUpdateRule: rules && {
          requiresSignatures: rules.signatures ?? false,
          requiresLinearHistory: rules.linearHistory,
          requiresConversationResolution: rules.reviews?.resolveThreads ?? false,
          viewerCanPush: isOnPushList(repo, branch, account),
        },
      };
    },
  };
}
