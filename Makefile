# Another interpreter or ROS release:  make test VENV=/tmp/jazzy ROS=jazzy PYTHON=python3.10 PINS='"numpy<2"'
PYTHON ?= python3
VENV ?= .venv
ROS ?= kilted
EXTRAS ?= dev,openvino,train
PINS ?=

PREFIX := $(abspath $(VENV))
BIN := $(PREFIX)/bin
INSTALL := $(BIN)/python -m pip install --quiet $(PINS)
# A stamp file for each finished step.
DONE := $(PREFIX)/done
INTERFACES := $(DONE)/vision_msgs $(DONE)/tf2_msgs

# A sourced ROS installation must not mix with the wheels.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test lint faults env reference clean

demo: $(DONE)/package
	$(BIN)/python -m insulator_inspect.ros.demo

test: lint
	$(BIN)/python -m pytest

lint: env
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

# About 20 minutes. Needs iproute2, and root or user namespaces.
faults: env
	FAULTS_UNSHARED=1 unshare --map-root-user --net --mount $(BIN)/python -m pytest -o 'python_files=trial_*.py' test/ros/faults $(ONLY)

env: $(DONE)/extras

reference: $(DONE)/package
	$(BIN)/python docs/reference.py

clean:
	rm -rf build dist install log *.egg-info $(PREFIX)

$(DONE)/wheels: ros_env/$(ROS).txt
	$(PYTHON) -m venv $(PREFIX)
	$(INSTALL) -r $<
	mkdir -p $(DONE) && touch $@

$(INTERFACES): export PATH := $(BIN):$(PATH)
$(INTERFACES): export AMENT_PREFIX_PATH := $(PREFIX)
$(INTERFACES): $(DONE)/%: $(DONE)/wheels ros_env/interfaces.cmake $(wildcard ros_env/*/msg/*.msg)
	@echo "Generating $*"
	@(cmake -S ros_env/$* -B $@.build -G Ninja -DCMAKE_INSTALL_PREFIX=$(PREFIX) -DCMAKE_PREFIX_PATH=$(PREFIX) \
		-DPython3_EXECUTABLE=$(BIN)/python -DBUILD_TESTING=OFF && cmake --build $@.build --target install) \
		> $@.log 2>&1 || (cat $@.log; exit 1)
	@rm -r $@.build && mv $@.log $@

# The links let `ros2 launch` find the package, where that is installed.
$(DONE)/package: setup.py $(INTERFACES)
	$(INSTALL) -e .
	mkdir -p $(PREFIX)/lib/insulator_inspect $(PREFIX)/share/insulator_inspect
	cp resource/insulator_inspect $(PREFIX)/share/ament_index/resource_index/packages
	ln -sf $(CURDIR)/launch/*.py $(CURDIR)/config $(PREFIX)/share/insulator_inspect
	ln -sf $(BIN)/inspector $(BIN)/player $(PREFIX)/lib/insulator_inspect
	touch $@

$(DONE)/extras: $(DONE)/package
	$(INSTALL) -e '.[$(EXTRAS)]'
	touch $@
