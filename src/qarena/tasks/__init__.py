"""What a circuit is asked to do. `qarena.tasks.loading.make_task` builds any task."""
