// Drafts release notes from the latest commits, with the files that signoff uploads to the working directory.
import { readFile, writeFile } from "node:fs/promises";

const { model, openshell } = JSON.parse(await readFile("job.json", "utf8"));

async function call(url, options = {}) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(openshell.timeoutMs) });
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.json();
}

const commits = await call(`${process.env.REPOSITORY_API}/commits`);
const reply = await call(`${openshell.baseUrl}/chat/completions`, {
  method: "POST",
  // The variable holds a placeholder. OpenShell puts the real key in on the way out.
  headers: { authorization: `Bearer ${process.env[openshell.credentialEnv]}`, "content-type": "application/json" },
  body: JSON.stringify({
    model,
    messages: [
      { role: "system", content: await readFile("prompt.md", "utf8") },
      { role: "user", content: commits.map(({ commit }) => commit.message.split("\n")[0]).join("\n") },
    ],
  }),
});
await writeFile("notes.md", reply.choices[0].message.content);
console.log(`Drafted notes from ${commits.length} commits.`);
