/** Who works in the room: people, and machines with API keys. */

import { type Account, Role } from "@riverlog/client/v1/account_pb";
import { AdminService } from "@riverlog/client/v1/admin_pb";
import { ApiKeyService } from "@riverlog/client/v1/api_keys_pb";
import { client } from "../client";
import { Pending, useAnswer } from "../ui/loading";
import { lengths, type Option } from "../ui/questions";
import { List, Panel } from "../ui/records";
import { moment, words } from "../words/language";
import { Act, Secret, Who } from "./parts";

const admin = client.service(AdminService);
const keys = client.service(ApiKeyService);
const DAY = 1_440;
const STAFF_ROLES = [Role.SUPPORT, Role.CASHIER, Role.AUDITOR, Role.OPERATOR];

function roleQuestion(roles: Role[]) {
  const { staff } = words();
  return { label: staff.role, options: roles.map((role): Option => [role, staff.roles[role]]) };
}

export function Team() {
  return (
    <>
      <People />
      <Keys />
    </>
  );
}

function People() {
  const { team: say, staff, account, security } = words();
  const loading = useAnswer(() => admin.listStaff({}));
  const add = (
    <Act
      label={say.add}
      hint={say.addHint}
      questions={{ name: { label: account.name }, role: roleQuestion(STAFF_ROLES) }}
      act={async ({ name, role, why }) => {
        const { code, expiresMs } = await admin.addStaff({ name, role: Number(role), why });
        return new Secret(code, expiresMs);
      }}
      onDone={loading.reload}
    />
  );
  function tools({ profile, role, secondFactor }: Account) {
    const { playerId, name } = profile ?? {};
    const common = { about: name, onDone: loading.reload };
    if (playerId === client.playerId) return null;
    return (
      <div class="tools">
        {secondFactor && (
          <Act
            label={say.removeFactor}
            act={({ why }) => admin.removeSecondFactor({ playerId, why })}
            {...common}
          />
        )}
        <Act
          label={say.setRole}
          questions={{
            role: roleQuestion([Role.PLAYER, ...STAFF_ROLES].filter((each) => each !== role)),
          }}
          act={(answers) =>
            admin.setRole({ playerId, role: Number(answers.role), why: answers.why })
          }
          {...common}
        />
      </div>
    );
  }
  return (
    <Panel title={say.staff} tools={add}>
      {loading.answer ? (
        <List
          items={loading.answer.accounts}
          empty={staff.nothing}
          columns={[
            [account.name, ({ profile }) => <Who {...profile} />],
            [staff.role, ({ role }) => staff.roles[role]],
            [security.secondFactor, ({ secondFactor }) => (secondFactor ? "✓" : "–")],
            ["", tools],
          ]}
        />
      ) : (
        <Pending {...loading} />
      )}
    </Panel>
  );
}

function Keys() {
  const { team: say, staff } = words();
  const loading = useAnswer(() => keys.listApiKeys({}));
  const create = (
    <Act
      label={say.createKey}
      questions={{
        name: { label: say.keyName },
        role: roleQuestion([Role.CASHIER, Role.SUPPORT, Role.AUDITOR, Role.OPERATOR]),
        minutes: {
          label: staff.length,
          options: lengths(365 * DAY, 30 * DAY, 90 * DAY, 730 * DAY),
        },
      }}
      act={async ({ name, role, minutes, why }) => {
        const wanted = { name, role: Number(role), days: Number(minutes) / DAY, why };
        const { key, secret } = await keys.createApiKey(wanted);
        return new Secret(secret, key?.expiresMs ?? 0n);
      }}
      onDone={loading.reload}
    />
  );
  return (
    <Panel title={say.keys} tools={create}>
      {loading.answer ? (
        <List
          items={loading.answer.keys}
          empty={staff.nothing}
          columns={[
            [
              say.keyName,
              ({ name, keyId }) => (
                <>
                  <bdi>{name}</bdi>
                  <small class="block">{keyId}</small>
                </>
              ),
            ],
            [staff.role, ({ role }) => staff.roles[role]],
            [say.expires, ({ expiresMs }) => moment(expiresMs)],
            [
              "",
              ({ keyId, name, revoked }) => (
                <div class="tools">
                  {revoked ? (
                    <span class="badge">{say.revoked}</span>
                  ) : (
                    <Act
                      label={say.revoke}
                      about={name}
                      act={({ why }) => keys.revokeApiKey({ keyId, why })}
                      onDone={loading.reload}
                    />
                  )}
                </div>
              ),
            ],
          ]}
        />
      ) : (
        <Pending {...loading} />
      )}
    </Panel>
  );
}
