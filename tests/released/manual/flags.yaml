# What `qarena COMMAND --help` listed.
run: []
schema: []
init: []
estimate: [--configfile, --seconds]
report: [--configfile]
publish: [--out]
search: [--agent, --seed, --steps, --out, --device, --optimiser, --prune, --no-prune, --baselines, --no-baselines,
  --checkpoint-seconds, --kind, --threshold, --max-gates, --minimum, --label, --task-seed, --charge, --spin,
  --basis, --unit, --frozen-core, --no-frozen-core, --active-electrons, --active-orbitals, --mapping, --taper,
  --noise, --coupling, --entangler, --backend, --backend-qubits, --seconds, --objective, --gate-set, --start,
  --reward, --symmetry, --no-symmetry, --periodic, --no-periodic, --interaction, --particles, --growth, --no-growth,
  --scan, --also]
rank: [--weights, --out, --threshold, --objective]
qcb generate: [--out, --algorithm, --max-n, --per-size, --export, --item-seed, --seed, --jobs]
qcb import: [--out, --jobs]
qcb verify: [--json, --item-seed, --seed, --time-limit, --memory-limit, --allow-unconfined]
qcb grade: [--out, --item-seed, --seed, --time-limit, --memory-limit, --allow-unconfined, --jobs]
qcb prompts: [--out, --task, --max-n, --items, --shots, --samples, --documents, --passages, --seed, --allow-unconfined,
  --tier, --item-seed]
qcb evaluate: [--out, --base-url, --api-key-env, --answers, --regrade, --name, --task, --max-n, --items, --shots,
  --samples, --repair-rounds, --documents, --passages, --temperature, --max-tokens, --concurrency, --retries,
  --timeout, --adapter, --batch-size, --load-in-8bit, --device, --seed, --allow-unconfined, --tier, --item-seed,
  --input-price, --output-price]
qcb finetune: [--hold-out, --out, --train, --train-max-n, --train-items, --steps, --batch-size, --learning-rate,
  --rank, --max-length, --name, --max-n, --items, --shots, --max-tokens, --load-in-8bit, --device, --seed,
  --allow-unconfined]
