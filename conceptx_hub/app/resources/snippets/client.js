// npm install @gradio/client
import("@gradio/client").then(async ({ Client }) => {
  const client = await Client.connect("ADDRESS");

  const scored = await client.predict("/toxicity", { texts: ["You are an idiot."] });
  console.log(scored.data[0][0].toxic);

  const steered = await client.predict("/steer", { prompt: "Describe a happy dog.", aspect: "joy", max_new_tokens: 16 });
  console.log(steered.data[0].edited_prompt);
  client.close();
});
