# A small real model before and after LoRA, on an algorithm that it was not trained on.
# Needs `./run install llm` and a 270 MB download: ./run --configfile config/smollm.yaml
name: smollm
suites: [llm]
llm:
  tasks: [oracle/bernstein_vazirani]
  max_n: 4
  items: 8
  shots: [0, 1]
  models:
    smollm2-135m:
      source: local
      model: HuggingFaceTB/SmolLM2-135M-Instruct
      max_tokens: 192
      finetune:
        hold_out: [bernstein_vazirani]
        tasks: [oracle, random]
        max_n: 4
        items: 24
        max_length: 360
        steps: 56
        batch_size: 2
        learning_rate: 0.001
