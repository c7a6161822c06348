// The key is kept for this tab alone, and sent only as a header.

export const savedKey = () => sessionStorage.getItem("polyarm-key");
export const saveKey = (key) => sessionStorage.setItem("polyarm-key", key);

export async function request(path, body) {
  const headers = { "content-type": "application/json" };
  if (savedKey()) headers.authorization = `Bearer ${savedKey().replace(/[^\w-]/g, "")}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const call = async (path, body) => (await request(`v1/experiments${path}`, body)).json();
