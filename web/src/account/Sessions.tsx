import { SecurityService } from "@riverlog/client/v1/security_pb";
import { client } from "../client";
import { TaskButton } from "../ui/Form";
import { Pending, useAnswer } from "../ui/loading";
import { moment, words } from "../words/language";

const api = client.service(SecurityService);

export function Sessions() {
  const { security: say } = words();
  const loading = useAnswer(() => api.listSessions({}));
  if (!loading.answer) return <Pending {...loading} />;
  const time = (ms: bigint) => (ms ? moment(ms) : "–");
  return (
    <div class="form">
      {loading.answer.sessions.map(({ sessionId, startedMs, usedMs, current }) => (
        <div key={sessionId} class="session">
          <p>
            {say.signedIn}: {time(startedMs)}
            <small class="block">
              {say.lastUsed}: {time(usedMs)}
            </small>
          </p>
          {current ? (
            <span class="badge">{say.thisDevice}</span>
          ) : (
            <TaskButton task={() => api.endSession({ sessionId }).then(loading.reload)}>
              {say.end}
            </TaskButton>
          )}
        </div>
      ))}
    </div>
  );
}
